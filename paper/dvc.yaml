# One stage for each table of tables.yaml. It runs the table's cells, whose features and trainings
# the store keeps and shares with the root pipeline, so a finished table is redone in moments.
stages:
  table2:
    wdir: ..
    cmd: python -Pm soundscene.pipeline table ${edition} table2
    always_changed: true
    metrics:
      - paper/${edition}/table2.json: {cache: false, persist: true}
  table3:
    wdir: ..
    cmd: python -Pm soundscene.pipeline table ${edition} table3
    always_changed: true
    metrics:
      - paper/${edition}/table3.json: {cache: false, persist: true}
  table4:
    wdir: ..
    cmd: python -Pm soundscene.pipeline table ${edition} table4
    always_changed: true
    metrics:
      - paper/${edition}/table4.json: {cache: false, persist: true}
  table5:
    wdir: ..
    cmd: python -Pm soundscene.pipeline table ${edition} table5
    always_changed: true
    metrics:
      - paper/${edition}/table5.json: {cache: false, persist: true}
  figure3:
    wdir: ..
    cmd: python -Pm soundscene.pipeline table ${edition} figure3
    always_changed: true
    metrics:
      - paper/${edition}/figure3.json: {cache: false, persist: true}
  vij1:
    wdir: ..
    cmd: python -Pm soundscene.pipeline table ${edition} vij1
    always_changed: true
    metrics:
      - paper/${edition}/vij1.json: {cache: false, persist: true}
  vij2:
    wdir: ..
    cmd: python -Pm soundscene.pipeline table ${edition} vij2
    always_changed: true
    metrics:
      - paper/${edition}/vij2.json: {cache: false, persist: true}

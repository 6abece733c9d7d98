# One stage for each table of tables.yaml. It runs those of the table's cells that are not finished
# in real/cells.jsonl, and shares the store's features and trainings with the root pipeline.
stages:
  table2:
    wdir: ..
    cmd: python -Pm soundscene.pipeline table table2
    always_changed: true
    params: [{paper/params.yaml: null}]
    metrics:
      - paper/${edition}/table2.json: {cache: false, persist: true}
  table3:
    wdir: ..
    cmd: python -Pm soundscene.pipeline table table3
    always_changed: true
    params: [{paper/params.yaml: null}]
    metrics:
      - paper/${edition}/table3.json: {cache: false, persist: true}
  table4:
    wdir: ..
    cmd: python -Pm soundscene.pipeline table table4
    always_changed: true
    params: [{paper/params.yaml: null}]
    metrics:
      - paper/${edition}/table4.json: {cache: false, persist: true}
  table5:
    wdir: ..
    cmd: python -Pm soundscene.pipeline table table5
    always_changed: true
    params: [{paper/params.yaml: null}]
    metrics:
      - paper/${edition}/table5.json: {cache: false, persist: true}
  figure3:
    wdir: ..
    cmd: python -Pm soundscene.pipeline table figure3
    always_changed: true
    params: [{paper/params.yaml: null}]
    metrics:
      - paper/${edition}/figure3.json: {cache: false, persist: true}
  vij1:
    wdir: ..
    cmd: python -Pm soundscene.pipeline table vij1
    always_changed: true
    params: [{paper/params.yaml: null}]
    metrics:
      - paper/${edition}/vij1.json: {cache: false, persist: true}
  vij2:
    wdir: ..
    cmd: python -Pm soundscene.pipeline table vij2
    always_changed: true
    params: [{paper/params.yaml: null}]
    metrics:
      - paper/${edition}/vij2.json: {cache: false, persist: true}

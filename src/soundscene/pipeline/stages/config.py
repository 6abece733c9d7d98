"""Check params.yaml, and write each later stage's settings with a fingerprint of its code."""

from pathlib import Path

import pydantic_core

from soundscene.common import environment, files
from soundscene.pipeline import config, git, params, paths, publishing, recordings, running


def run() -> None:
    project = Path.cwd()
    git.shield(environment.project(), recordings.resolve("data/own"))
    if publishing.is_behind(project):
        publishing.publish(project)

    # Bad values of these are refused before any work.
    environment.workers()
    environment.device()
    environment.tuned_step()
    chosen = params.read(Path("params.yaml"))
    git.shield(environment.project(), recordings.resolve(chosen.data))
    config.refuse_ignored_recordings(chosen)
    for stage, settings in config.stage_settings(chosen, project).items():
        content = pydantic_core.to_jsonable_python(settings)
        content["code"] = running.fingerprint(stage)
        files.write_json(paths.CONFIG / f"{stage}.json", content)
    files.write_json(paths.DATA, chosen.data)

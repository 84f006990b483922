"""The composite action: actionlint, and its steps against a mock of the GitHub API."""

import json
import os
import re
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest
import yaml

ROOT = Path(__file__).parents[2]
ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
TOKEN, ARTIFACT_URL = "mock-token", "http://127.0.0.1/artifacts/1"
ACTIONLINT = os.environ.get("ACTIONLINT", "actionlint")
ISSUES_PATH = "/repos/team/model/issues"
FAST_ARGUMENTS = "audit train.csv test.csv --target y --predictions prediction --scheme kfold"


class MockGitHubHandler(BaseHTTPRequestHandler):
    """Serves the comments of pull request 7 from `server.comments`."""

    def handle_request(self):
        url, comments = urlsplit(self.path), self.server.comments
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0)) or "{}")
        is_denied = url.path == "/user" or (self.server.is_read_only and self.command != "GET")
        if is_denied or self.headers["Authorization"] != f"Bearer {TOKEN}":
            return self.send_error(403)
        response = {}
        if (self.command, url.path) == ("GET", f"{ISSUES_PATH}/7/comments"):
            page, size = (int(parse_qs(url.query)[key][0]) for key in ("page", "per_page"))
            response = comments[(page - 1) * size : page * size]
        elif (self.command, url.path) == ("POST", f"{ISSUES_PATH}/7/comments"):
            comments.append({"id": len(comments), "user": {"type": "Bot"}} | body)
        else:
            assert self.command == "PATCH"
            comments[int(url.path.removeprefix(f"{ISSUES_PATH}/comments/"))].update(body)
        self.send_response(200)
        self.end_headers()
        return self.wfile.write(json.dumps(response).encode())

    do_GET = do_POST = do_PATCH = handle_request


@pytest.fixture
def github():
    with HTTPServer(("127.0.0.1", 0), MockGitHubHandler) as server:
        server.comments, server.is_read_only = [], False
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def run_action(github, event=None, **inputs):
    """Run the steps as the runner does. Return the exit code, the log and the expressions."""
    defaults = {name: spec["default"] for name, spec in ACTION["inputs"].items()}
    inputs = defaults | {"install": "false", "token": TOKEN} | inputs
    context = {f"inputs.{name}": value for name, value in inputs.items()}
    Path("event.json").write_text(json.dumps(event or {"pull_request": {"number": 7}}))
    environment = {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "GITHUB_ACTION_PATH": str(ROOT),
        "GITHUB_API_URL": f"http://127.0.0.1:{github.server_port}",
        "GITHUB_REPOSITORY": "team/model",
        "GITHUB_EVENT_PATH": str(Path("event.json").resolve()),
        "GITHUB_OUTPUT": str(Path("outputs.txt").resolve()),
        "GITHUB_STEP_SUMMARY": str(Path("summary.md").resolve()),
        "OMP_NUM_THREADS": "1",
        "RUNNER_TEMP": str(Path.cwd()),
    }

    def expand_expressions(text):
        return re.sub(r"\$\{\{ (.*?) \}\}", lambda match: context[match[1]], text)

    log = ""
    for step in ACTION["runs"]["steps"]:
        if "if" in step and context[step["if"].removesuffix(" == 'true'")] != "true":
            continue
        if "uses" in step:
            context["uploaded"] = sorted(Path(expand_expressions(step["with"]["path"])).iterdir())
            context[f"steps.{step['id']}.outputs.artifact-url"] = ARTIFACT_URL
            continue
        Path("outputs.txt").write_text("")
        variables = {name: expand_expressions(text) for name, text in step.get("env", {}).items()}
        process = subprocess.run(
            ["bash", "-eo", "pipefail", "-c", expand_expressions(step["run"])],
            cwd=expand_expressions(step.get("working-directory", ".")),
            env=environment | variables,
            capture_output=True,
            text=True,
        )
        log += process.stdout + process.stderr
        for name, value in re.findall(r"(.*?)=(.*)", Path("outputs.txt").read_text()):
            context[f"steps.{step['id']}.outputs.{name}"] = value
        if process.returncode:
            break
    context["verdict"] = expand_expressions(ACTION["outputs"]["verdict"]["value"])
    return process.returncode, log, context


def test_failure_is_reported_and_then_replaced_in_one_comment(csv_files, github):
    quoted = {"user": {"type": "User"}, "body": "<!-- accord:accord -->\nA pasted report"}
    github.comments += [{"id": index} | quoted for index in range(120)]
    exit_code, log, context = run_action(github, arguments=f"{FAST_ARGUMENTS} --limit 0.99")
    assert (exit_code, context["verdict"]) == (1, "fail"), log
    assert [path.suffix for path in context["uploaded"]] == [".html", ".json", ".md", ".xml"]
    summary = Path("summary.md").read_text()
    assert summary.startswith("## Accord audit: FAIL")
    assert summary in github.comments[120]["body"]
    assert ARTIFACT_URL in github.comments[120]["body"]

    exit_code, log, context = run_action(github, arguments=FAST_ARGUMENTS)
    assert (exit_code, context["verdict"]) == (0, "pass"), log
    assert "Accord audit: PASS" in github.comments[120]["body"]
    assert [comment["body"] for comment in github.comments[:-1]] == [quoted["body"]] * 120


def test_inputs_stay_text_and_an_error_is_reported(working_directory, github):
    name = '--> "$(touch a)"'
    exit_code, log, context = run_action(github, arguments="'$(touch a)'; touch a", name=name)
    assert (exit_code, context["verdict"]) == (2, "error")
    assert not Path("a").exists()
    assert re.match(r"::stop-commands::(\w+)\n.*No such command.*\n::\1::", log, re.DOTALL)
    marker, heading = github.comments[0]["body"].splitlines()[:2]
    assert (marker.count("-->"), heading) == (1, "## Accord could not run")

    run_action(github, arguments="'", name="second gate")
    assert len(github.comments) == 2


def test_comment_is_optional(working_directory, github):
    run_action(github, event={"ref": "main"}, arguments="'")
    run_action(github, comment="false", arguments="'")
    github.is_read_only = True
    exit_code, log, _ = run_action(github, arguments="'")
    assert (exit_code, github.comments) == (2, [])
    assert log.count("::warning::") == 1


@pytest.mark.skipif(
    not shutil.which(ACTIONLINT) and "CI" not in os.environ,
    reason="actionlint is not installed: add it to PATH, or set ACTIONLINT",
)
def test_actionlint_accepts_the_action_and_the_examples(working_directory):
    """actionlint reads only workflows, so the action's steps are also wrapped in one."""
    Path(".git").mkdir()
    Path(".accord").mkdir()
    shutil.copy(ROOT / "action.yml", ".accord")
    shutil.copytree(ROOT / "examples/release_gate/.github", ".github")
    shutil.copy(ROOT / "examples/github-actions.yml", ".github/workflows")
    inputs = {name: {"type": "string"} for name in ACTION["inputs"]}
    outputs = {name: spec["value"] for name, spec in ACTION["outputs"].items()}
    job = {"runs-on": "ubuntu-latest", "outputs": outputs, "steps": ACTION["runs"]["steps"]}
    workflow = {"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"steps": job}}
    Path(".github/workflows/steps.yml").write_text(yaml.safe_dump(workflow))
    process = subprocess.run([ACTIONLINT, "-verbose"], capture_output=True, text=True)
    assert (process.returncode, process.stdout) == (0, "")
    assert "Found 0 errors in 3 files" in process.stderr
    assert not any("${{" in step.get("run", "") for step in ACTION["runs"]["steps"])

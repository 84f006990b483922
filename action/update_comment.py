"""Creates the gate's comment on the pull request, or replaces the one from an earlier run."""

import itertools
import json
import os
from pathlib import Path
from typing import Any
from urllib.error import HTTPError
from urllib.parse import quote
from urllib.request import Request, urlopen

PAGE_SIZE = 100
TIMEOUT_SECONDS = 30


def call_api(method: str, path: str, body: dict[str, str] | None = None) -> Any:
    request = Request(
        os.environ["GITHUB_API_URL"] + path,
        data=None if body is None else json.dumps(body).encode(),
        headers={
            "Accept": "application/vnd.github+json",
            "Authorization": f"Bearer {os.environ['ACCORD_TOKEN']}",
            "Content-Type": "application/json",
        },
        method=method,
    )
    with urlopen(request, timeout=TIMEOUT_SECONDS) as response:
        return json.load(response)


def fetch_login() -> str | None:
    """Return the user that the token belongs to, or None for the token of a workflow or an app."""
    try:
        return call_api("GET", "/user")["login"]
    except HTTPError as error:
        error.close()
        return None


def find_comment_id(comments_path: str, marker: str) -> int | None:
    """Return the comment that starts with `marker`, unless another user wrote it."""
    login = fetch_login()
    for page in itertools.count(1):
        comments = call_api("GET", f"{comments_path}?per_page={PAGE_SIZE}&page={page}")
        for comment in comments:
            author = comment.get("user") or {}
            is_own = author.get("login") == login if login else author.get("type") == "Bot"
            if is_own and comment["body"].startswith(marker):
                return comment["id"]
        if len(comments) < PAGE_SIZE:
            break
    return None


def main() -> None:
    event = json.loads(Path(os.environ["GITHUB_EVENT_PATH"]).read_bytes())
    if "pull_request" not in event:
        return
    marker = f"<!-- accord:{quote(os.environ['ACCORD_NAME'], safe='')} -->"
    report_path = Path(os.environ["ACCORD_REPORT_DIRECTORY"], "report.md")
    text = f"{marker}\n{report_path.read_text(encoding='utf-8')}"
    if artifact_url := os.environ["ACCORD_ARTIFACT_URL"]:
        text += f"\n[Full report]({artifact_url})\n"
    issues_path = f"/repos/{os.environ['GITHUB_REPOSITORY']}/issues"
    comments_path = f"{issues_path}/{event['pull_request']['number']}/comments"
    try:
        if (comment_id := find_comment_id(comments_path, marker)) is None:
            call_api("POST", comments_path, {"body": text})
        else:
            call_api("PATCH", f"{issues_path}/comments/{comment_id}", {"body": text})
    except OSError as error:  # a comment that cannot be written must not change the verdict
        print(
            f"::warning::Accord could not write its comment ({error}). The job needs "
            "'pull-requests: write', which a pull request from a fork does not get."
        )


if __name__ == "__main__":
    main()

import shutil
import subprocess

import pytest

AGENT = "automations:\n  brief: {schedule: hourly}\n"


def repository(folder, remote):
    subprocess.run(["git", "init", "-q", folder], check=True)
    subprocess.run(["git", "-C", folder, "remote", "add", "origin", remote], check=True)


@pytest.mark.parametrize(
    "rename",
    [
        lambda files: files.write(f"name: clerk\n{AGENT}"),
        lambda files: (files.folder / "scribe").rename(files.folder / "clerk"),
    ],
)
def test_an_agent_renamed_in_the_files_is_the_same_agent(files, rename):
    files.write(AGENT)
    files.apply()
    before = files.routines()["brief"]

    rename(files)

    assert files.actions() == [("update", "clerk")]
    after = files.routines()["brief"]
    assert list(files.agents()) == ["clerk"]
    assert (after["id"], after["next_run_at"]) == (before["id"], before["next_run_at"])
    assert files.actions() == []


@pytest.mark.parametrize(
    ("remote", "agents"),
    [("git@git.example.com:team/agents.git", 1), ("https://git.example.com/other/agents", 2)],
)
def test_a_rename_is_known_in_any_clone_and_in_no_other_repository(files, remote, agents):
    files.write(AGENT, "laptop/scribe/agent.md")
    files.write(f"name: clerk\n{AGENT}", "ci/scribe/agent.md")
    repository(files.folder / "laptop", "https://git.example.com/team/agents")
    repository(files.folder / "ci", remote)

    files.apply("laptop")
    files.apply("ci")

    assert len(files.agents()) == agents


def test_a_copy_that_is_applied_alone_is_a_second_agent(files):
    files.write(AGENT)
    files.apply()
    files.write(AGENT, "clerk/agent.md")

    files.apply("clerk")

    assert sorted(files.agents()) == ["clerk", "scribe"]


def test_an_agent_whose_file_has_gone_is_pointed_out_and_left_alone(cli, files):
    files.write(AGENT)
    files.apply()
    before = files.routines()["brief"]
    shutil.rmtree(files.folder / "scribe")
    files.write("automations:\n  other: {schedule: hourly}", "clerk/agent.md")

    assert 'Notice: agent "scribe": It was applied from here' in cli.ok("apply", files.folder)
    assert files.routines()["brief"] == before

"""A stand-in for Gitea's runner: it takes a job from Gitea, hands it to act, and reports the result.

So the triggers, the order of jobs, the job's token and the secrets are Gitea's own.
"""

import base64
import json

import yaml

from support.gitea import call

_OUTPUTS = "reported-outputs"


class Runner:
    def __init__(self, gitea, repository, machine):
        self._address, self._machine, self._login = gitea.address, machine, {}
        token = gitea.api("POST", f"/repos/{repository}/actions/runners/registration-token")["token"]
        own = self._ask("Register", name="stand-in", token=token, labels=["ubuntu-latest"])["runner"]
        self._login = {"x-runner-uuid": own["uuid"], "x-runner-token": own["token"]}

    def take(self):
        """Returns the next task, if one is waiting."""
        return self._ask("FetchTask").get("task")

    def cancel(self, task):
        self._report(task, "cancelled")

    def run(self, task):
        """Returns the task's job, or None if its condition was not met."""
        workflow = yaml.safe_load(base64.b64decode(task["workflowPayload"]))
        # YAML 1.1 reads the key `on` as a boolean.
        workflow["on"] = workflow.pop("on" if "on" in workflow else True)
        ((name, job),) = workflow["jobs"].items()
        _unquote(job)
        needs = task.get("needs", {})
        job["needs"] = list(needs)
        workflow["jobs"] |= {earlier: _replayed(**known) for earlier, known in needs.items()}
        if "outputs" in job:
            workflow["jobs"][_OUTPUTS] = _reporting_outputs_of(name)
        context = task["context"] | {"server_url": self._address}
        ran = self._machine.run(yaml.safe_dump(workflow), context, task["secrets"], task.get("vars", {}))
        jobs = {each.id: each for each in ran}
        outputs = json.loads(jobs[_OUTPUTS].summary) if _OUTPUTS in jobs else {}
        self._report(task, jobs[name].result if name in jobs else "skipped", outputs)
        return jobs.get(name)

    def _report(self, task, result, outputs=None):
        self._ask(
            "UpdateTask", state={"id": task["id"], "result": f"RESULT_{result.upper()}"}, outputs=outputs
        )

    def _ask(self, method, **body):
        address = f"{self._address}/api/actions/runner.v1.RunnerService/{method}"
        reply = call("POST", address, json=body, headers=self._login)
        assert reply.ok, reply.text
        return reply.json()


def _unquote(job):
    """Gitea hands these over as strings, which its own copy of act takes and this one refuses."""
    for table in (job, job.get("strategy", {}), *job["steps"]):
        for key in table.keys() & {"timeout-minutes", "fail-fast", "continue-on-error"}:
            table[key] = yaml.safe_load(str(table[key]))


def _replayed(result, outputs=None):
    """Returns a job that ends as an earlier one did, so that act itself judges `if` and `needs`."""
    steps = [{"run": "true" if result == "RESULT_SUCCESS" else "false"}]
    is_skipped = result == "RESULT_SKIPPED"
    return {"runs-on": "ubuntu-latest", "if": not is_skipped, "outputs": outputs or {}, "steps": steps}


def _reporting_outputs_of(name):
    step = {"env": {"OUTPUTS": f"${{{{ toJSON(needs.{name}.outputs) }}}}"}}
    step["run"] = 'echo "$OUTPUTS" > "$GITHUB_STEP_SUMMARY"'
    return {"runs-on": "ubuntu-latest", "needs": name, "steps": [step]}

// Starts with each Node of a test command, and records what a runner's output does not tell.
"use strict";
const { appendFileSync, realpathSync } = require("fs");
const { join, relative } = require("path");

const RUNNER =
  /node_modules.(?:(?:mocha|jest|jest-cli|uvu|tap|tape|jasmine).bin|ava.entrypoints|vitest.vitest|tap.dist)\b/;
const RUNS_NO_TEST =
  /^(?:--(?:version|help|clearCache|listTests|showConfig|init)|init|list|bench|reset-cache|report|build|plugin)$/;
const TEST_SCRIPT = /^(?!\.\.|.*node_modules)(?:.*[\\/._-])?(?:test|spec)s?[\\/._-]/;
const records = join(__dirname, `${process.pid}.jsonl`);
const isInTheSetup = "DRAFTGATE_IN_THE_SETUP" in process.env;

function record(fields) {
  if (isInTheSetup) return;
  try {
    appendFileSync(records, `${JSON.stringify(fields)}\n`);
  } catch {
    // A process may be forbidden to write, and that must not fail its tests.
  }
}

// What a test starts is that test's business.
function leaveChildrenAlone() {
  const own = `--require ${JSON.stringify(__filename)}`;
  process.env.NODE_OPTIONS = (process.env.NODE_OPTIONS || "").replace(own, "").trim();
  if (!process.env.NODE_OPTIONS) delete process.env.NODE_OPTIONS;
}

function watchCases(event, file) {
  const created = [];
  const init = (id, type, trigger, resource) => type === "Test" && created.push(resource);
  require("async_hooks").createHook({ init }).enable();
  let reachedItsEnd = process.execArgv.includes("--test-force-exit");
  process.once("beforeExit", () => (reachedItsEnd = true));
  process.on("exit", (status) => {
    const tests = created.filter((test) => test.parent && test.constructor.name === "Test");
    const selected = tests.filter((test) => !test.filtered);
    const ending = (test) =>
      test.skipped || test.isTodo ? "skipped" : test.endTime === null ? "not run" : test.passed ? "passed" : "failed";
    const cases = selected.map((test) => [test.name, ending(test)]);
    record({ event, file, status, reachedItsEnd, cases, deselected: tests.length - selected.length });
  });
}

function watchProgram() {
  let file = process.argv[1] || "";
  try {
    file = realpathSync(file);
  } catch {
    // It is a pattern, or a name without its extension.
  }
  const isNodeTest = process.execArgv.includes("--test");
  if (process.env.NODE_TEST_CONTEXT && !isNodeTest) {
    leaveChildrenAlone();
    return watchCases("file", file);
  }
  const isRunner = isNodeTest || RUNNER.test(file);
  if (isRunner && process.argv.some((word) => RUNS_NO_TEST.test(word))) return;
  const isScript = !isRunner && TEST_SCRIPT.test(relative(".", file));
  if (!isRunner && !isScript) return;
  // Only this runner needs the probe in the processes that it starts.
  const isIsolating = isNodeTest && !/test-isolation[= ]none/.test(process.execArgv.join(" "));
  if (!isIsolating) leaveChildrenAlone();
  const name = isNodeTest ? "node --test" : file;
  if (isScript || (isNodeTest && !isIsolating)) watchCases("script", name);
  if (isRunner) record({ event: "start", file: name });
  process.on("exit", (status) => record({ event: "end", file: name, isRunner, status: process.exitCode || status }));
}

if (require("worker_threads").isMainThread) watchProgram();

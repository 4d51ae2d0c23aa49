// Loads entry points as a user's code would: `node load_all.cjs REQUEST ANSWERS`, copied into the user's project.
// Each answer is a line of its own, so that a crash loses nothing said before it.
"use strict";
const fs = require("fs");
const [request, answers] = process.argv.slice(2);
const exit = process.exit.bind(process);
process.argv.length = 2;

(async () => {
  for (const [specifier, how] of JSON.parse(fs.readFileSync(request, "utf8"))) {
    let failure = null;
    try {
      await (how === "import" ? import(specifier) : require(specifier));
    } catch (thrown) {
      failure = [String(thrown).split("\n")[0] || "An empty error", String((thrown && thrown.stack) || "")];
    }
    fs.appendFileSync(answers, JSON.stringify(failure) + "\n");
  }
  exit(0);
})();

// Describes what entry points export, or runs witnesses: `node survey_exports.cjs TASK REQUEST ANSWERS`, copied into the
// user's project. Each answer is a line of its own, so that a crash loses nothing said before it.
"use strict";
const fs = require("fs");
const assert = require("assert");
const [task, request, answers] = process.argv.slice(2);
const exit = process.exit.bind(process);
process.argv.length = 2;

const OF_EVERY_FUNCTION = ["length", "name", "prototype", "arguments", "caller", "constructor"];
const isObject = (value) => Object(value) === value;

/** Returns an object and its prototypes, without those that everything has. */
function chain(start) {
  const found = [];
  for (let link = start; isObject(link) && link !== Object.prototype && link !== Function.prototype; ) {
    found.push(link);
    link = Object.getPrototypeOf(link);
  }
  return found;
}

function names(value) {
  if (Array.isArray(value) || ArrayBuffer.isView(value)) return [];
  const listed = chain(value).flatMap((link) =>
    Object.getOwnPropertyNames(link).filter((name) => {
      const isBuiltIn = typeof link === "function" ? OF_EVERY_FUNCTION.includes(name) : name === "constructor";
      return !isBuiltIn;
    }),
  );
  return [...new Set(listed)];
}

function describe(value) {
  if (typeof value !== "function") return { isFunction: false };
  const constructors = chain(value.prototype).map((link) => link.constructor);
  const source = constructors.map((each) => (typeof each === "function" ? Function.prototype.toString.call(each) : ""));
  // A method may have become a field, which only an instance has.
  const fields = source.join("\n").match(/[\w$]+(?=\s*=[^=]|["']\s*,)/g) || [];
  return { isFunction: true, statics: names(value), methods: names(value.prototype), fields: [...new Set(fields)] };
}

async function survey(specifier, how) {
  const loaded = how === "import" ? await import(specifier) : require(specifier);
  const exported = {};
  for (const name of names(loaded)) {
    try {
      if (loaded[name] !== undefined) exported[name] = describe(loaded[name]);
    } catch {
      // A getter may need a package that is optional.
    }
  }
  return { itself: describe(loaded), exported };
}

async function attempt(code) {
  await eval(code);
  return {};
}

(async () => {
  for (const item of JSON.parse(fs.readFileSync(request, "utf8"))) {
    let answer;
    try {
      answer = await (task === "survey" ? survey(...item) : attempt(...item));
    } catch (thrown) {
      answer = { error: String(thrown).split("\n")[0] || "An empty error" };
    }
    fs.appendFileSync(answers, JSON.stringify(answer) + "\n");
  }
  exit(0);
})();

// Tells what TypeScript makes of each entry point in each mode: `node attw.cjs REQUEST ANSWER`.
// The tool reads the tarball, and its compiler then reads a user's project. None of the package's code runs.
"use strict";
const fs = require("fs");
const path = require("path");
const { createRequire, isBuiltin } = require("module");
const { pathToFileURL } = require("url");

const request = JSON.parse(fs.readFileSync(process.argv[2], "utf8"));
const fromTool = createRequire(path.join(request.tool, "package.json"));
const ts = fromTool("typescript");
const user = ts.normalizePath(fs.realpathSync(request.user));
const root = `/node_modules/${request.name}/`;
const memberOf = (resolution) => (resolution ? resolution.fileName.slice(root.length) : "");

// A program of files that are not on disk, since other checks share the user's project.
const parsed = new Map();
function compile(mode, statements) {
  const { options } = ts.parseCommandLine([...mode.options, "--lib", "es5"]);
  const host = ts.createCompilerHost(options, true);
  const uses = new Map(statements.map((statement, number) => [`${user}/${number}-${mode.file}`, statement]));
  const { getSourceFile, readFile } = host;
  host.readFile = (name) => uses.get(name) ?? readFile(name);
  host.getCurrentDirectory = () => user;
  host.getSourceFile = (name, ...rest) => {
    if (name.startsWith(user)) return getSourceFile(name, ...rest);
    if (!parsed.has(name)) parsed.set(name, getSourceFile(name, ...rest));
    return parsed.get(name);
  };
  const program = ts.createProgram([...uses.keys()], { ...options, types: [] }, host);
  const errorsOf = (name) => program.getSemanticDiagnostics(program.getSourceFile(name)).map((each) => told(each));
  return { program, errors: new Map([...uses].map(([name, statement]) => [statement, errorsOf(name)])) };
}

function told(diagnostic, specifier = "") {
  const { file, start, code, messageText } = diagnostic;
  const { line, character } = file.getLineAndCharacterOfPosition(start);
  const message = ts.flattenDiagnosticMessageText(messageText, "\n").replaceAll(`${user}/`, "");
  const member = file.fileName.startsWith(user + root) ? file.fileName.slice((user + root).length) : "";
  return { code, message, member, line: line + 1, column: character + 1, specifier };
}

// Other errors in a declaration mostly come from the user's own settings, such as `lib` and @types/node.
function errorsIn(program, name) {
  const file = program.getSourceFile(user + name);
  if (!file) return [];
  const checker = program.getTypeChecker();
  const lost = file.imports.filter((each) => !isBuiltin(each.text) && !checker.getSymbolAtLocation(each));
  const errors = lost.length ? program.getSemanticDiagnostics(file) : [];
  return [
    ...program.getSyntacticDiagnostics(file).slice(0, 1).map((each) => told(each)),
    ...lost.flatMap((each) =>
      errors.filter(({ start }) => start === each.getStart(file)).map((error) => told(error, each.text)),
    ),
  ];
}

async function analyse(tarball, entrypoints) {
  const main = fromTool("./package.json").exports["."].default;
  const tool = await import(pathToFileURL(path.join(request.tool, main)));
  const contents = tool.createPackageFromTarballData(new Uint8Array(fs.readFileSync(tarball)));
  // The tool would pass over a release that has lost all its types.
  contents.containsTypes = () => true;
  // For every file, it lists all others and parses package.json again, which takes minutes in a large package.
  contents.directoryExists = ts.memoizeOne(contents.directoryExists.bind(contents));
  const fields = JSON.parse(contents.readFile(`${root}package.json`));
  for (const key of Object.keys(fields.exports ?? {})) {
    if (/^\.\/[^*]*[^*/]$/.test(key) && !entrypoints.includes(key)) delete fields.exports[key];
  }
  const [manifest, read] = [JSON.stringify(fields), contents.tryReadFile.bind(contents)];
  contents.tryReadFile = (name) => (name === `${root}package.json` ? manifest : read(name));
  return tool.checkPackage(contents, { entrypoints });
}

(async () => {
  const now = await analyse(request.tarball, Object.keys(request.statements));
  const entries = [];
  for (const [mode, settings] of Object.entries(request.modes)) {
    const { program, errors } = compile(settings, Object.values(request.statements).flat());
    const inFiles = ts.memoizeOne((name) => errorsIn(program, name));
    for (const [subpath, [importing, calling]] of Object.entries(request.statements)) {
      const { resolution, implementationResolution: code, files, visibleProblems } =
        now.entrypoints[subpath].resolutions[mode];
      entries.push({
        subpath,
        mode,
        types: resolution?.isTypeScript ? memberOf(resolution) : "",
        code: memberOf(code),
        problems: (visibleProblems ?? []).map((index) => now.problems[index].kind),
        on_import: errors.get(importing),
        on_call: errors.get(calling),
        within: resolution?.isTypeScript ? files.filter((name) => name.startsWith(root)).flatMap(inFiles) : [],
      });
    }
  }
  const untyped = [...new Set(entries.filter((entry) => !entry.types).map((entry) => entry.subpath))];
  const before = request.previous && untyped.length ? await analyse(request.previous, untyped) : {};
  for (const entry of entries) {
    const earlier = before.entrypoints?.[entry.subpath]?.resolutions[entry.mode];
    entry.had_types = Boolean(earlier?.resolution?.isTypeScript);
  }
  fs.writeFileSync(process.argv[3], JSON.stringify({ typescript: ts.version, entries }));
})();

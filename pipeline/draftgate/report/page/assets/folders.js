// The published files, as folders that are split up only when something looks inside.

const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

function sizeText(bytes) {
  if (bytes < 1000) return `${bytes} B`;
  const power = bytes < 999_950 ? 1 : bytes < 999_950_000 ? 2 : 3;
  return `${(bytes / 1000 ** power).toFixed(1)} ${["kB", "MB", "GB"][power - 1]}`;
}

function readFiles() {
  const { archives, prefixes, origins, files } = JSON.parse(byId("file-data").textContent);
  return files.map(([archive, path, size, origin, source = path, madeBy = ""], number) => ({
    number,
    parts: [archives[archive], ...path.split("/")],
    path,
    paths: [path, source].map((name) => name.toLowerCase()),
    places: prefixes[archive].map((prefix) => (prefix + path).toLowerCase()),
    size,
    origin: origins[origin],
    source,
    madeBy,
  }));
}

// A file or a folder. `end` is how many parts of its files' paths it stands for.
class Entry {
  #children = null;

  constructor(parent, files, start) {
    const { parts } = files[0];
    let end = parent ? start + 1 : 0;
    const holdsOneFolder = () => files.every((file) => file.parts.length > end + 1 && file.parts[end] === parts[end]);
    // A chain of folders with nothing else in them is one row.
    while (start > 0 && holdsOneFolder()) end += 1;
    this.parent = parent;
    this.files = files;
    this.end = end;
    this.depth = parent ? parent.depth + 1 : -1;
    this.isFolder = parts.length > end;
    this.name = parts.slice(start, end).join("/") + (this.isFolder && start > 0 ? "/" : "");
    this.size = files.reduce((sum, file) => sum + file.size, 0);
  }

  get children() {
    if (this.#children) return this.#children;
    const folders = new Map();
    const leaves = [];
    for (const file of this.files) {
      const part = file.parts[this.end];
      if (file.parts.length === this.end + 1) leaves.push([file]);
      else if (folders.has(part)) folders.get(part).push(file);
      else folders.set(part, [file]);
    }
    this.#children = [...folders.values(), ...leaves].map((files) => new Entry(this, files, this.end));
    return this.#children;
  }
}

const ORDERS = {
  name: (a, b) => b.isFolder - a.isFolder || (a.name < b.name ? -1 : a.name > b.name ? 1 : 0),
  size: (a, b) => b.size - a.size,
};

// The origin that most needs a look, so that one odd file shows in every folder above it.
function gravestOrigin(files) {
  const present = new Set(files.map((file) => file.origin));
  return ["unexplained", "generated", "not examined", "commit", "metadata"].find((origin) => present.has(origin));
}

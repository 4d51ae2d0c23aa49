// What the search box takes: words, globs, and the places that findings print.

// As in release/files.txt, a star stands for slashes too.
function globPattern(glob) {
  const translated = glob.replace(/\*\*\/|\*+|\[!?[^\]]+\]|[^\w/]/g, (token) => {
    if (token === "**/") return "(?:.*/)?";
    if (token[0] === "*") return ".*";
    if (token === "?") return ".";
    if (token.length === 1) return `\\u${token.charCodeAt(0).toString(16).padStart(4, "0")}`;
    return token.replaceAll("\\", "\\\\").replace("[^", "[\\^").replace("[!", "[^");
  });
  try {
    return new RegExp(`(?:^|[/!])${translated}$`);
  } catch {
    return null; // A range such as [z-a]. The word can still be found as it stands.
  }
}

function matcher(query) {
  // A finding adds a line and a package to a place.
  const words = query.toLowerCase().replace(/ \(in [^)]*\)/, "").split(/\s+/).filter(Boolean);
  const tests = words.map((typed) => {
    const word = typed.replace(/(?<=.):\d+$/, "");
    const glob = /[*?[]/.test(word) ? globPattern(word) : null;
    // The last is for a place inside an archive that is itself a published file.
    const fits = (name) => name.includes(word) || glob?.test(name) || word.startsWith(`${name}!`);
    // Or else `sdist` and `a` would be found in every file.
    return word.includes("!") ? (file) => file.places.some(fits) : (file) => file.paths.some(fits);
  });
  return words.length ? (file) => tests.every((test) => test(file)) : null;
}

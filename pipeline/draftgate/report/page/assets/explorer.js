// Joins the search, the filters, the treemap and the tree.

const ORIGIN_SENTENCES = {
  commit: "It equals a file of the commit",
  metadata: "It is the archive's metadata",
  generated: "It was generated",
  unexplained: "It is unexplained",
  "not examined": "Its origin was not examined",
};

function describe(entry) {
  const [file] = entry.files;
  const place = element("code", "", file.parts.slice(0, entry.end).join("/"));
  if (entry.isFolder) return [place, ` holds ${counted(entry.files.length, "file")}, ${sizeText(entry.size)}.`];
  const words = [place, ` has ${counted(file.size, "byte")}. ${ORIGIN_SENTENCES[file.origin]}`];
  if (file.source) words.push(file.origin === "commit" ? ": " : ", and comes from ", element("code", "", file.source));
  const madeBy = file.madeBy.split(/`([^`]+)`/).map((part, at) => (at % 2 ? element("code", "", part) : part));
  words.push(...(file.madeBy ? [" (", ...madeBy, "). "] : [". "]));
  if (byId(`file-${file.number}`)?.querySelector("pre")) {
    const link = element("a", "", "Show its diff");
    link.href = `#file-${file.number}`;
    words.push(link);
  }
  return words;
}

function startExplorer() {
  const files = readFiles();
  const [search, origin, order, treemap, chosen] = ["search", "origin", "order", "treemap", "chosen"].map(byId);
  const hint = chosen.textContent;
  const tree = new Tree(byId("tree"), (entry) => chosen.replaceChildren(...describe(entry)));
  let root = null;
  let drawnWidth = 0;

  // By size, whatever has a tile is near the top of its folder, however long that is.
  function reveal(entry) {
    order.value = "size";
    tree.show(root, ORDERS.size, 0);
    tree.reveal(entry);
  }

  function draw() {
    drawTreemap(treemap, root, reveal);
    drawnWidth = treemap.clientWidth;
  }

  function update() {
    const matches = matcher(search.value);
    const matching = files.filter((file) => (!origin.value || file.origin === origin.value) && (matches?.(file) ?? true));
    const isFiltered = matches !== null || origin.value !== "";
    root = matching.length ? new Entry(null, matching, 0) : null;
    const share = isFiltered ? `${matching.length.toLocaleString("en")} of ` : "";
    byId("matches").textContent = root
      ? `${share}${counted(files.length, "file")}, ${sizeText(root.size)}`
      : "No file matches.";
    chosen.textContent = root ? hint : "";
    tree.show(root, ORDERS[order.value], isFiltered ? 2 * PAGE_OF_ROWS : 30);
    draw();
  }

  for (const control of [search, origin, order]) control.addEventListener("input", update);
  search.addEventListener("keydown", (event) => {
    if (event.key !== "ArrowDown" && event.key !== "Enter") return;
    event.preventDefault();
    tree.select(tree.container.firstChild);
  });
  document.addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target === search || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    search.focus();
  });
  addEventListener("resize", () => treemap.clientWidth !== drawnWidth && draw());
  byId("explorer").hidden = false;
  update();
}

startExplorer();

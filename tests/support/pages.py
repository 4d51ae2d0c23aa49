"""Reading a report's page in a browser."""

# The lowest contrast of any text with what is behind it, as WCAG defines it.
LOWEST_CONTRAST = """() => {
  const channels = (colour) => colour.match(/[\\d.]+/g).map(Number);
  const linear = (value) => ((value /= 255) <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4);
  const light = ([r, g, b]) => 0.2126 * linear(r) + 0.7152 * linear(g) + 0.0722 * linear(b) + 0.05;
  const behind = (node) => {
    const [r, g, b, alpha = 1] = channels(getComputedStyle(node).backgroundColor);
    if (alpha === 1) return [r, g, b];
    return behind(node.parentElement).map((under, at) => under * (1 - alpha) + [r, g, b][at] * alpha);
  };
  const hasText = (node) => [...node.childNodes].some((child) => child.nodeType === 3 && child.data.trim());
  return [...document.body.querySelectorAll(":not(script)")].filter(hasText).map((node) => {
    const ratio = light(channels(getComputedStyle(node).color)) / light(behind(node));
    return [Math.max(ratio, 1 / ratio), node.outerHTML];
  }).sort((a, b) => a[0] - b[0])[0];
}"""


def words(tab, selector):
    return " ".join(" ".join(tab.locator(selector).all_inner_texts()).split())


def names(tab):
    return tab.locator("#tree code").all_text_contents()


def sections(tab):
    return tab.eval_on_selector_all("section", "all => all.map(each => each.id)")


def open_everything(tab):
    tab.eval_on_selector_all("details", "all => all.forEach(each => each.open = true)")

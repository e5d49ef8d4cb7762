// A long table gets a search box and shows a page of rows at a time. With scripts off, it shows them all.
const PAGE = 200;
for (const scroll of document.querySelectorAll(".scroll")) {
  const rows = [...scroll.querySelectorAll("tbody tr")];
  if (rows.length <= 20) continue;
  const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
  const search = make("input", { type: "search", placeholder: "Search", ariaLabel: "Search the rows" });
  const marked = make("input", { type: "checkbox" });
  const label = make("label", { hidden: !scroll.querySelector("mark") });
  const count = make("span", { className: "quiet count" });
  const all = make("button", { textContent: "Show all" });
  const controls = make("div", { className: "controls" });
  label.append(marked, " Marked rows only");
  controls.append(search, label, count, all);
  scroll.before(controls);

  const fold = (text) => text.normalize("NFC").toLowerCase();
  const texts = rows.map((row) => fold([...row.cells].map((cell) => cell.textContent).join(" ")));
  const show = (most) => {
    const wanted = fold(search.value);
    let matches = 0;
    rows.forEach((row, i) => {
      const match = texts[i].includes(wanted) && (!marked.checked || row.querySelector("mark"));
      row.hidden = !match || ++matches > most;
    });
    count.textContent = `${Math.min(matches, most).toLocaleString("en")} of ${matches.toLocaleString("en")} rows`;
    all.hidden = matches <= most;
  };
  search.oninput = marked.onchange = () => show(PAGE);
  all.onclick = () => show(Infinity);
  show(PAGE);
}

// A link may lead to a row that is not shown yet. In a notebook's frame, following it would load the notebook.
document.onclick = (event) => {
  const link = event.target.closest("a[href^='#']");
  if (!link) return;
  const target = document.getElementById(link.getAttribute("href").slice(1));
  target?.closest("tr")?.removeAttribute("hidden");
  if (window === top) return;
  event.preventDefault();
  target?.scrollIntoView();
};

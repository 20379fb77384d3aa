// Shows HTML that the server has escaped, follows its links without a page load, and sorts its tables.
export default function ({ data, parentElement, setTriggerValue }) {
  const root = parentElement.querySelector(".root");
  if (root.shown !== data) root.innerHTML = root.shown = data;
  root.onclick = (event) => {
    const link = event.target.closest("a[data-inside]");
    if (link && !(event.ctrlKey || event.metaKey || event.shiftKey)) {
      event.preventDefault();
      setTriggerValue("go", link.getAttribute("href"));
    }
    const head = event.target.closest("th");
    if (head) sort(head);
  };
}

function sort(head) {
  const sign = head.ariaSort === "ascending" ? -1 : 1;
  for (const each of head.parentElement.children) each.ariaSort = null;
  head.ariaSort = sign > 0 ? "ascending" : "descending";
  const body = head.closest("table").tBodies[0];
  const text = (row) => row.cells[head.cellIndex].textContent;
  const number = (row) => parseFloat(text(row).replaceAll(",", ""));
  const order = (a, b) => number(a) - number(b) || text(a).localeCompare(text(b), "en", { numeric: true });
  body.append(...[...body.rows].sort((a, b) => sign * order(a, b)));
}

for (const table of document.querySelectorAll("table.sortable")) {
  const headers = [...table.tHead.rows[0].cells];
  headers.forEach((header, column) => {
    header.querySelector("button").addEventListener("click", () => {
      const sign = header.ariaSort === "descending" ? 1 : -1;
      headers.forEach((other) => (other.ariaSort = null));
      header.ariaSort = sign > 0 ? "ascending" : "descending";
      const rows = [...table.tBodies[0].rows].sort((first, second) => {
        const [a, b] = [first.cells[column], second.cells[column]];
        if (a.dataset.value === undefined) {
          return sign * a.textContent.localeCompare(b.textContent, undefined, { numeric: true });
        }
        // Figures that could not be computed go last in both directions.
        return !a.dataset.value - !b.dataset.value || sign * (a.dataset.value - b.dataset.value);
      });
      table.tBodies[0].append(...rows);
    });
  });
}

// On a phone a table's rows are stacked, so each cell has to carry the heading of its column.

function labelCells() {
  for (const table of document.querySelectorAll("table:has(thead)")) {
    const headings = [...table.tHead.rows[table.tHead.rows.length - 1].cells];
    for (const row of table.querySelectorAll("tbody tr")) {
      if (row.cells.length !== headings.length || table.closest(".scrolls")) continue;
      headings.forEach((heading, column) => {
        const cell = row.cells[column];
        if (cell.textContent.trim() && !heading.querySelector(".unseen")) cell.dataset.label = heading.textContent.trim();
      });
    }
  }
}

labelCells();
document.addEventListener("htmx:afterSettle", labelCells);

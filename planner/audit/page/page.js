"use strict";
// Text from the site enters the page only through textContent, and through the
// href of a link that has been checked to be http or https.

const PAGE_ROWS = 25;
const PRINTED_ROWS = 1000;
const TREE_STEP = 200;
const ownRoot = document.body.dataset.origin + "/";

const data = (name) => JSON.parse(document.getElementById(name + "-data").textContent);
const comma = (n) => n.toLocaleString("en-US");

function element(tag, text = "", className = "") {
  const made = document.createElement(tag);
  made.textContent = text;
  if (className) made.className = className;
  return made;
}

// The site's own URLs are shown as paths.
const shorten = (text) => text.replaceAll(ownRoot, "/");

function link(url, text) {
  if (!/^https?:\/\//.test(url)) return element("span", text);
  return Object.assign(element("a", text), { href: url, title: url, target: "_blank", rel: "noopener noreferrer" });
}

function setUpTable(section) {
  const all = data(section.id);
  const headers = [...section.querySelectorAll("th")];
  const kinds = headers.map((header) => header.className);
  const [body, filter, pager, position, previous, next] =
    ["tbody", "input", ".pager", "output", ".previous", ".next"].map((selector) => section.querySelector(selector));
  let sorted = all, shown = all, first = 0, pageRows = PAGE_ROWS;

  function cell(text, column) {
    const td = element("td", "", kinds[column]);
    if (kinds[column] === "url") td.append(link(text, text.startsWith(ownRoot) ? text.slice(ownRoot.length - 1) : text));
    else td.textContent = kinds[column] === "number" ? comma(Number(text)) : kinds[column] === "problem" ? shorten(text) : text;
    return td;
  }

  function draw(from) {
    first = from;
    const rows = shown.slice(first, first + pageRows);
    body.replaceChildren(...rows.map((cells) => {
      const tr = element("tr");
      tr.append(...cells.map(cell));
      return tr;
    }));
    position.textContent = rows.length ? `${comma(first + 1)}–${comma(first + rows.length)} of ${comma(shown.length)}` : "No row matches.";
    previous.disabled = first === 0;
    next.disabled = first + pageRows >= shown.length;
    pager.hidden = rows.length === all.length;
  }

  function applyFilter() {
    const wanted = shorten(filter.value.trim().toLowerCase());
    shown = wanted ? sorted.filter((cells) => cells.some((text) => shorten(text).toLowerCase().includes(wanted))) : sorted;
    draw(0);
  }

  function sortBy(column) {
    const direction = headers[column].getAttribute("aria-sort") === "ascending" ? -1 : 1;
    headers.forEach((header) => header.removeAttribute("aria-sort"));
    headers[column].setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
    const keys = all.map((cells) => kinds[column] === "number" ? Number(cells[column]) : cells[column].toLowerCase());
    sorted = [...all.keys()].sort((a, b) => keys[a] < keys[b] ? -direction : keys[a] > keys[b] ? direction : 0).map((i) => all[i]);
    applyFilter();
  }

  function showAtOnce(rows) {
    pageRows = rows;
    draw(0);
  }

  headers.forEach((header, column) => header.addEventListener("click", () => sortBy(column)));
  filter.addEventListener("input", applyFilter);
  previous.addEventListener("click", () => draw(first - pageRows));
  next.addEventListener("click", () => draw(first + pageRows));
  addEventListener("beforeprint", () => showAtOnce(PRINTED_ROWS));
  addEventListener("afterprint", () => showAtOnce(PAGE_ROWS));
  draw(0);
}

// A node is a page's name, or a directory as [name, count, listed, children].
function addNodes(list, nodes, base) {
  const size = (node) => typeof node === "string" ? 0 : node[1];
  const largestFirst = [...nodes].sort((a, b) => size(b) - size(a));
  const addFrom = (from) => {
    list.append(...largestFirst.slice(from, from + TREE_STEP).map((node) => treeItem(node, base)));
    const left = nodes.length - from - TREE_STEP;
    if (left <= 0) return;
    const more = element("li", "", "leaf");
    more.appendChild(element("button", `Show more (${comma(left)} left)`)).addEventListener("click", () => {
      more.remove();
      addFrom(from + TREE_STEP);
    });
    list.append(more);
  };
  addFrom(0);
}

function leaf(url, text) {
  const item = element("li", "", "leaf");
  item.append(link(url, text));
  return item;
}

// A directory's items are made when it is first opened.
function treeItem(node, base) {
  if (typeof node === "string") return leaf(base + node, node);
  const [name, count, listed, children] = node;
  const item = element("li");
  const details = item.appendChild(element("details"));
  details.appendChild(element("summary", name)).append(element("span", comma(count)));
  const fill = () => {
    const list = details.appendChild(element("ul"));
    addNodes(list, children, base + name);
    if (listed) list.insertBefore(leaf(base + name, "(index page)"), list.querySelector(".leaf"));
  };
  details.open = base + name === ownRoot;
  if (details.open) fill();
  else details.addEventListener("toggle", fill, { once: true });
  return item;
}

document.querySelectorAll(".findings").forEach((section) => section.querySelector("table") && setUpTable(section));
addNodes(document.querySelector("#tree ul"), data("tree"), "");

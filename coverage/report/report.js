const data = JSON.parse(document.getElementById("data").textContent);
const { figures } = data;
const quarantined = data.probes.filter((p) => p.quarantine);
const agentLabel = (i) => el("span", { class: "dot", style: colour(i) }, data.agents[i]);
const figure = (value, label) => el("div", {}, el("b", {}, value), label);

function overview() {
  const counts = [figure(number(data.probes.length - quarantined.length), "oracles"), figure(number(quarantined.length), "quarantined")];
  if (!figures) {
    return [el("div", { class: "figures" }, counts), ...run(),
      el("p", { class: "quiet" }, "The target is a bare executable, so there is no coverage."), ...probeList(data.probes)];
  }
  const agents = data.agents.map((name) => figures.agents[name]);
  const percent = (lines) => (100 * lines) / figures.executable_lines;
  return [
    el("div", { class: "figures" },
      figure(figures.percent.toFixed(1) + "%", `${number(figures.executed_lines)} of ${number(figures.executable_lines)} lines`),
      figure(figures.statement_percent.toFixed(1) + "%", "of statements"), counts,
      figure(number(figures.unreached_functions.length), el("a", { href: "#unreached" }, "functions unreached")),
      figure(number(figures.lost), "lost their counters")),
    ...run(),
    el("h2", {}, "Lines reached by each agent"),
    chart("Share of lines that each agent had reached, by number of probes", "probes, in the order in which they were made",
      agents.map((a, i) => ({ colour: i, points: [[0, 0], ...a.curve.map(([n, lines]) => [n, percent(lines)]), [a.probes, a.percent]] }))),
    table(["Agent", "Lines", "Unique lines", "Probes", ...(agents.length > 1 ? data.agents.map((name) => "Shared with " + name) : [])],
      agents.map((a, i) => [[el("span", {}, agentLabel(i), a.grey_box ? el("span", { class: "quiet" }, " grey-box") : null), data.agents[i]],
        bar(a.percent), a.unique_lines, a.probes, ...(agents.length > 1 ? data.agents.map((name) => a.shared_lines[name] ?? "") : [])])),
    ...files(),
  ];
}

function run() {
  if (!data.run) return [];
  const { score, verdict, model, mode, rounds, agents } = data.run;
  return [
    el("h2", {}, `Run of ${model}, mode ${mode}: score ${(score < 1 ? Math.min(score, 0.999) : 1).toFixed(3)}, verdict ${verdict}`),
    rounds?.length ? chart("Score by gate round", "gate round", [{ colour: 3, points: rounds.map((r, i) => [i + 1, 100 * r.score]) }]) : null,
    table(["Phase", "Turns", "Began to write code at turn", "Ended by"],
      Object.entries(agents).map(([name, a]) => [name, a.turns, a.coding_began || "", a.ended_by])),
  ];
}

function files() {
  return [el("h2", {}, "Files"), table(["File", "Lines", "Missed", "Executable", "Faults not caught"], data.files.flatMap((file, i) => {
    const c = figures.files[file.name];
    return c ? [[[el("a", { href: "#file/" + i }, file.name), file.name], bar(c.percent), c.executable_lines - c.executed_lines, c.executable_lines,
      Object.values(file.survivors).flat().length || ""]] : [];
  }))];
}

function unreached() {
  const index = new Map(data.files.map((file, i) => [file.name, i]));
  return [el("h2", {}, "Functions that no probe reaches"), table(["Function", "At"], figures.unreached_functions.map((f) =>
    [f.name, [el("a", { href: `#file/${index.get(f.file)}/${f.line}` }, `${f.file}:${f.line}`), f.file]]))];
}

function source(index, here) {
  const file = data.files[index];
  const lines = new Map(file.lines.map((line) => [line[0], line]));
  const dot = (name, label) => el("span", { class: "dot", style: `--colour: var(--${name})` }, label);
  return [
    el("h2", {}, file.name),
    el("p", { class: "legend" }, data.agents.map((_, i) => agentLabel(i)), data.agents.length > 1 ? dot("shared", "several agents") : null,
      dot("missed", "not executed"), el("span", { class: "quiet" }, "Each count links to its probes.")),
    el("div", { class: "source" }, highlight(file.source).map((nodes, i) => {
      const [, count, , ...agents] = lines.get(i + 1) ?? [];
      const style = count == null ? null : count == 0 ? "--colour: var(--missed)" : agents.length > 1 ? "--colour: var(--shared)" : colour(agents[0]);
      return el("div", { style, class: i + 1 == here ? "here" : null }, el("span", { class: "quiet" }, String(i + 1)),
        count ? el("a", { href: `#line/${index}/${i + 1}`, title: agents.map((a) => data.agents[a]).join(", ") }, number(count) + "×") : el("span", {}, count == 0 ? "0" : ""),
        el("code", {}, nodes, (file.survivors?.[i + 1] ?? []).map((change) => el("mark", {}, "not caught: " + change))));
    })),
  ];
}

function probesOfLine(index, at) {
  const file = data.files[index];
  const [, count, set] = file.lines.find((line) => line[0] == at);
  const probes = [];
  let [probe, gap, shift] = [0, 0, 0];
  for (const char of atob(data.sets[set] ?? "")) {
    const byte = char.charCodeAt(0);
    [gap, shift] = [gap | ((byte & 127) << shift), shift + 7];
    if (byte < 128) [, gap, shift] = [probes.push(data.probes[(probe += gap)]), 0, 0];
  }
  return [el("h2", {}, "Probes that reach ", el("a", { href: `#file/${index}/${at}` }, `${file.name}:${at}`), count > probes.length ? ` (the first of ${number(count)})` : ""),
    el("pre", {}, highlight(file.source.split("\n")[at - 1] ?? "")[0]), ...probeList(probes)];
}

function probeRow(p) {
  const row = el("details", {
    ontoggle() {
      if (row.children.length == 1) row.append(el("p", { class: "legend" }, p.agents.map(agentLabel)), el("pre", {}, p.archive));
    },
  }, el("summary", {}, el("span", { class: "quiet" }, p.id), el("span", { class: "quiet" }, p.status), p.command,
    p.quarantine ? el("span", { class: "reason" }, p.quarantine) : null));
  return row;
}

// probeList shows a page of rows at a time, so it is quick at any length.
function probeList(probes) {
  const [list, status] = [el("div"), el("p", { class: "quiet", role: "status" })];
  let found = probes;
  const more = el("button", { class: "more", onclick: show }, "Show more");
  function show() {
    list.append(...found.slice(list.children.length, list.children.length + 100).map(probeRow));
    more.hidden = list.children.length == found.length;
    status.textContent = `${number(found.length)} of ${number(probes.length)} probes`;
  }
  const search = el("input", {
    type: "search", "aria-label": "Search probes", placeholder: "Search commands, outputs and agents (press /)",
    oninput() {
      const words = search.value.toLowerCase().split(/\s+/);
      found = probes.filter((p) => {
        p.text ??= [p.id, p.command, p.archive, ...p.agents.map((a) => data.agents[a])].join("\n").toLowerCase();
        return words.every((word) => p.text.includes(word));
      });
      list.replaceChildren();
      show();
    },
  });
  show();
  return [search, status, list, more];
}

// sides shows two outcomes next to each other, and marks the lines that only one of them has.
function sides(want, got) {
  const side = (title, text, other) => {
    const shared = new Set(other.split("\n"));
    return el("div", {}, el("b", {}, title), el("pre", {}, text.trimEnd().split("\n").map((line) =>
      el("div", { class: shared.has(line) ? null : "differs" }, line + "\n"))));
  };
  return el("div", { class: "sides" }, side("Reference", want, got), side("Candidate", got, want));
}

function gate() {
  const { candidate, verdict } = data.gate;
  const [clusters, files] = [data.gate.clusters ?? [], data.gate.files ?? []];
  const count = (lines) => lines?.length ?? 0;
  return [
    el("h2", {}, "The last check of " + candidate), el("pre", {}, verdict),
    ...clusters.map((c, i) => el("details", { open: i < 3 ? "" : null },
      el("summary", {}, el("span", { class: "quiet" }, number(c.count) + "×"), c.cause, c.wording ? el("span", { class: "quiet" }, " (wording)") : null),
      el("p", { class: "quiet" }, "The smallest is probe " + c.id), el("pre", {}, c.call), sides(c.want, c.got))),
    files.length ? el("h2", {}, "The candidate's source") : null,
    files.length ? table(["File", "Checked", "Unchecked lines"], files.flatMap((f, i) => count(f.checked) + count(f.unchecked) == 0 ? [] : [
      [[el("a", { href: `#port/${i}/${f.unchecked?.[0] ?? 0}` }, f.name), f.name], bar((100 * count(f.checked)) / (count(f.checked) + count(f.unchecked))), count(f.unchecked)]])) : null,
  ];
}

function port(index, here) {
  const file = data.gate.files[index];
  const [checked, unchecked] = [new Set(file.checked), new Set(file.unchecked)];
  return [el("h2", {}, file.name), el("div", { class: "source" }, highlight(file.source).map((nodes, i) =>
    el("div", { style: unchecked.has(i + 1) ? "--colour: var(--missed)" : checked.has(i + 1) ? "--colour: var(--shared)" : null, class: i + 1 == here ? "here" : null },
      el("span", { class: "quiet" }, String(i + 1)), el("span", { title: unchecked.has(i + 1) ? "no oracle executes this line" : null }, unchecked.has(i + 1) ? "0" : ""), el("code", {}, nodes))))];
}

const views = new Map(Object.entries({
  overview, probes: () => probeList(data.probes), quarantine: () => probeList(quarantined),
  ...(figures && { files, unreached, file: source, line: probesOfLine }),
  ...(data.gate && { gate, port }),
}));

function route() {
  const [name, ...args] = location.hash.slice(1).split("/");
  const view = views.has(name) ? name : "overview";
  const tab = ["file", "line", "unreached"].includes(view) ? "files" : view == "port" ? "gate" : view;
  document.querySelector("nav").replaceChildren(...["Overview", "Gate", "Files", "Probes", "Quarantine"].filter((title) => views.has(title.toLowerCase())).map((title) =>
    el("a", { href: "#" + title.toLowerCase(), "aria-current": title.toLowerCase() == tab ? "page" : null }, title)));
  const main = document.querySelector("main");
  main.replaceChildren(...views.get(view)(...args.map(Number)).filter(Boolean));
  if (name) main.focus({ preventScroll: true });
  scrollTo(0, 0);
  main.querySelector(".here")?.scrollIntoView({ block: "center" });
}

addEventListener("hashchange", route);
addEventListener("keydown", (event) => {
  const search = document.querySelector("input");
  if (event.key == "/" && search && event.target != search) {
    event.preventDefault();
    search.focus();
  }
});
route();

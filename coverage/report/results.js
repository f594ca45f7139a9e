const { tables, groups, comparisons } = JSON.parse(document.getElementById("data").textContent);
const modes = [...new Set(groups.map((g) => g.mode))];

function figures({ title, rows: [heads, ...rows] }) {
  const cell = (text, i) => {
    const value = Number(text.replace(/[$±%]/g, ""));
    return heads[i] == "mean" ? bar(value) : [text, Number.isNaN(value) ? text : value];
  };
  return [el("h2", {}, title), table(heads, rows.map((row) => row.map(cell)))];
}

// tail shows, for each pass rate, the share of tasks that reach it.
function tail(own) {
  return chart("Share of tasks that reach each pass rate", "pass rate, in percent, and the share of tasks that reach it", own.map((g) => ({
    colour: modes.indexOf(g.mode),
    points: Array.from({ length: 101 }, (_, rate) => [rate, (100 * g.task_scores.filter((s) => 100 * s >= rate - 1e-9).length) / g.task_scores.length]),
  })), 550);
}

// pairs has a dot for each task. Those above the diagonal are wins.
function pairs(own, model) {
  const scores = (mode) => own.find((g) => g.mode == mode).task_scores;
  const compared = comparisons.filter((c) => c.model == model);
  return compared.length == 0 ? null : chart("Each task's pass rate against the baseline's", `each task: pass rate of ${compared[0].baseline}, and of the other mode`, [
    { colour: modes.indexOf(compared[0].baseline), points: [[0, 0], [100, 100]] },
    ...compared.map((c) => ({ colour: modes.indexOf(c.mode), dots: true, points: scores(c.mode).map((s, i) => [100 * scores(c.baseline)[i], 100 * s]) })),
  ], 550);
}

const plots = [...Map.groupBy(groups, (g) => g.model)].flatMap(([model, own]) => [
  el("h2", {}, model),
  el("p", { class: "legend" }, modes.map((mode, i) => el("span", { class: "dot", style: colour(i) }, mode))),
  el("div", { class: "plots" }, tail(own), pairs(own, model)),
]);
document.querySelector("main").append(...tables.slice(0, 2).flatMap(figures), ...plots, ...tables.slice(2).flatMap(figures));

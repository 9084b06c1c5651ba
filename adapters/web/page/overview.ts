import type { Overview } from "../../../src/api/overview.js";
import type { CardsUpdate } from "../protocol.js";
import { call, loadFailureText } from "./api.js";
import { byId, element, setText } from "./dom.js";
import { counted, dayText, durationText, numberText } from "./format.js";
import { showMachines } from "./machine-list.js";
import { chosenMachines } from "./machines.js";
import { observedRow, suggestionRow } from "./suggestions.js";

/** Counting a large trail is work for the daemon, so it is not done at every look. */
const REFRESH_MS = 30_000;

const SERIES = [
  { key: "allowed", label: "Allowed by the policy", column: "Allowed" },
  { key: "asked", label: "Asked", column: "Asked" },
  { key: "observed", label: "Would have asked", column: "Observed" },
  { key: "denied", label: "Denied by the policy", column: "Denied" },
] as const;

type Days = Overview["days"];
type Series = (typeof SERIES)[number];

const total = (days: Days, key: Series["key"]): number => days.reduce((sum, day) => sum + day[key], 0);

/** Most policies never observe, and then nothing speaks of it. */
const seriesOf = (days: Days): Series[] => SERIES.filter(({ key }) => key !== "observed" || total(days, key) > 0);

/** How often sayso asks, how long the answer takes, and what it asks about. */
export class OverviewView {
  private readonly period = byId<HTMLSelectElement>("overview-days");
  private loadedAt = 0;
  private policyVersion: string | undefined;
  /** What is on the page, as text. */
  private drawn = { query: "", figures: "", commands: "" };
  /** Answers can overtake each other, and only the last one asked for counts. */
  private asked = 0;

  constructor() {
    this.period.addEventListener("change", () => this.open());
  }

  async follow({ policyVersion }: CardsUpdate): Promise<void> {
    const hasOtherRules = policyVersion !== this.policyVersion;
    this.policyVersion = policyVersion;
    if (hasOtherRules || performance.now() - this.loadedAt > REFRESH_MS) await this.open();
  }

  async open(): Promise<void> {
    const turn = ++this.asked;
    this.loadedAt = performance.now();
    const query = String(new URLSearchParams({ days: this.period.value, ...chosenMachines() }));
    try {
      const overview = await call<Overview>("GET", `/v1/overview?${query}`);
      if (turn === this.asked) this.show(query, overview);
    } catch (error) {
      if (turn !== this.asked) return;
      this.loadedAt = Number.NEGATIVE_INFINITY;
      setText(byId("overview-error"), loadFailureText("The overview", error));
      byId("overview-content").hidden = query !== this.drawn.query;
    }
  }

  /** Drawing the same again would cost a reader their selection or their place. */
  private show(query: string, { commands, machines, ...rest }: Overview): void {
    showMachines(machines);
    const next = { query, figures: JSON.stringify(rest), commands: JSON.stringify(commands) };
    setText(byId("overview-error"), "");
    byId("overview-content").hidden = false;
    if (next.figures !== this.drawn.figures) draw({ commands, machines, ...rest });
    if (next.commands !== this.drawn.commands)
      byId("overview-commands").replaceChildren(...commands.map((each) => suggestionRow(each, () => this.open())));
    this.drawn = next;
  }
}

function draw(overview: Overview): void {
  const { days, requests, cut, observed } = overview;
  byId("overview-figures").replaceChildren(...figures(overview));
  byId("overview-chart").replaceChildren(...seriesOf(days).map((series) => barChart(days, series)), axis(days));
  byId("overview-table").replaceChildren(...tableParts(days));
  byId("overview-observing").hidden = observed.length === 0;
  byId("overview-observed").replaceChildren(...observed.map(observedRow));
  const sample = cut ? `Answers and commands are those of the newest ${counted(requests, "request")}.` : "";
  setText(byId("overview-status"), requests === 0 ? "No request was made in these days." : sample);
}

function figures({ days, statuses, answers }: Overview): HTMLElement[] {
  const asked = total(days, "asked");
  const observed = total(days, "observed");
  const all = asked + observed + total(days, "allowed") + total(days, "denied");
  const share = (count: number): string =>
    (all === 0 ? 0 : count / all).toLocaleString("en", { style: "percent", maximumSignificantDigits: 2 });
  const figure = (name: string, value: string, detail: string): HTMLElement =>
    element("div", "", element("dt", "", name), element("dd", "value", value), element("dd", "", detail));
  return [
    figure("Commands that asked", share(asked), `${numberText(asked)} of ${numberText(all)}`),
    ...(observed > 0 ? [figure("Would have asked", share(observed), `${numberText(observed)} only observed`)] : []),
    answers
      ? figure(
          "Median time to an answer",
          durationText(answers.medianMs),
          `9 in 10 within ${durationText(answers.p90Ms)}`,
        )
      : figure("Median time to an answer", "None", "nobody has answered"),
    figure(
      "Expired unanswered",
      numberText(statuses.expired),
      `${numberText(statuses.allowed)} allowed, ${numberText(statuses.denied)} denied`,
    ),
  ];
}

/** Each series has its own row and scale. Stacked, the few that ask would vanish beside the many that are allowed. */
function barChart(days: Days, { key, label }: Series): HTMLElement {
  const peak = Math.max(...days.map((day) => day[key]));
  const columns = days.map((day) => {
    const bar = element("div", day[key] > 0 ? "bar" : "");
    bar.style.height = `${(100 * day[key]) / Math.max(peak, 1)}%`;
    const column = element("div", "", bar);
    column.title = `${dayText(day.start)}: ${numberText(day[key])}`;
    return column;
  });
  const summary = `${numberText(total(days, key))} in all, at most ${numberText(peak)} a day`;
  const bars = element("div", `bars ${key}`, ...columns);
  bars.setAttribute("role", "img");
  bars.setAttribute("aria-label", `${label}, by day: ${summary}. The table below has each day.`);
  return element(
    "figure",
    "",
    element("figcaption", "", element("strong", "", label), element("span", "", summary)),
    bars,
  );
}

function axis(days: Days): HTMLElement {
  const ends = [days[0], days.at(-1)].map((day) => day && element("span", "", dayText(day.start)));
  return element("p", "axis", ...ends);
}

function tableParts(days: Days): HTMLElement[] {
  const heading = (text: string, scope: string): HTMLElement => Object.assign(element("th", "", text), { scope });
  const series = seriesOf(days);
  const head = element("tr", "", ...["Day", ...series.map(({ column }) => column)].map((name) => heading(name, "col")));
  const rows = days.map((day) => {
    const cells = series.map(({ key }) => element("td", "", numberText(day[key])));
    return element("tr", "", heading(dayText(day.start), "row"), ...cells);
  });
  return [element("thead", "", head), element("tbody", "", ...rows)];
}

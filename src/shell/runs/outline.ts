// The parts of an outward run that a grant holds the next one to. What is not known to be free must be as it was shown.

import { eitherOf } from "../../base/word-lists.js";
import { isWithin, nameOf } from "../../paths/disk.js";
import { type Arg, knownPart } from "../arg.js";
import type { Outline } from "../effect.js";
import type { Findings, Run, Scope } from "../findings.js";
import { type CallWords, operandsOf, sortWords } from "../rating/call-words.js";
import { environmentsIn, productionIn } from "../rating/environments.js";
import type { Rated } from "../rating/rate-run.js";
import { isUrl } from "../rating/targets.js";
import { realDirectories } from "../syntax/state.js";

/** Whatever the program, these only change what it prints, or make it do less. */
const HARMLESS = /^--(help|quiet|silent|verbose|json|(no-)?colou?r|no-pager|no-progress|timeout|dry-run)$/;
const REHEARSES = new RegExp(
  `^(-n|--?${eitherOf(`dry[-_]?run dry check local(host)? offline preview plan diff simulate no-?op what-?if pretend draft prerelease
    validate(-only)? test(-mode)? sandbox list no-(apply|exec\\w*|push|commit|send|upload|deploy|publish|write) skip-[\\w-]+`)})$`,
  "i",
);
/** The names of options and of `key=value` settings that say where a run acts. */
const PICKS_PLACE = new RegExp(
  `(^|[-_.])${eitherOf(`namespace context cluster kubeconfig stage env environment env-file var-file values profile project(-id|-ref|-name)?
    region zone location app account subscription resource-group host(name)? server url endpoint registry workspace stack target
    config inventory database db bucket site team org scope tenant chdir`)}$`,
  "i",
);
const HOLDS_PROSE = /(^|[-_])(title|body|message|msg|notes?|description|comment|subject|reason|text|summary)$/i;
const FILE_ENDING =
  /\.(txt|md|json[cl]?|ya?ml|xml|csv|tsv|html?|pdf|png|jpe?g|gif|svg|mp4|log|sql|zip|t?gz|tar|whl|jar|patch|diff|[cm]?[jt]sx?|py|rb|go|rs|sh|css)$/i;
/** A file of variables picks a place as an option does. */
const HOLDS_SETTINGS = /values|vars|config|settings|inventory|hosts|\.(toml|ini|env)$/i;
const NUMBER = /^([#v]?\d+(\.\d+){0,2}(-[\w.]+)?|(?=.*\d)[\da-f]{7,40}|[\da-f-]{36}|-)$/;

/** A URL as far as its path, with a wildcard for each id. */
function placeOfUrl(url: string): string {
  const [start = "", , authority = "", ...path] = url.replace(/[?#].*/s, "").split("/");
  const parts = path.map((part) => (/^\d+$|^(?=.*\d)[\da-f-]{20,}$/.test(part) ? "*" : part));
  return [start, "", authority.replace(/^.*@/, ""), ...parts].join("/");
}

const emptyOutline = (): Outline => ({
  options: [],
  operands: [],
  values: [],
  places: [],
  rehearsals: [],
  setting: [],
});

class Outliner {
  readonly outline = emptyOutline();

  constructor(
    private readonly findings: Findings,
    private readonly scope: Scope,
    private readonly run: Run,
    private readonly rated: Rated,
  ) {}

  read(words: CallWords): void {
    const { freeOperands, harmlessOptions = [] } = this.run.reading;
    const following = new Map(words.operands.flatMap(({ arg, after }) => (after ? [[after, arg]] : [])));
    this.outline.unread ||= !!words.loose;
    for (const option of words.options) {
      const name = option.listed?.long ?? option.spelling;
      const isHarmless = HARMLESS.test(name) || [name, option.spelling].some((one) => harmlessOptions.includes(one));
      if (!isHarmless) this.outline.options.push(name);
      const value = option.value ?? following.get(option);
      // What follows a flag such as `--dry-run` is an operand, unless it switches the flag off.
      const isFlag =
        !option.value &&
        (HARMLESS.test(name) || (REHEARSES.test(name) && name !== "-n")) &&
        !/^(false|no|0)$/.test(value?.text ?? "");
      if (REHEARSES.test(name) && (!value || isFlag)) this.outline.rehearsals.push(name);
      else if (!value) this.outline.places.push(...(environmentsIn(name).length > 0 && !option.listed ? [name] : []));
      const isText = option.listed?.ending === "=~";
      if (value && isFlag) this.operand(value);
      else if (value && (!freeOperands || isText || PICKS_PLACE.test(name))) this.value(name, value, isText);
    }
    // In `npm run deploy -- --stage dev`, what follows the dashes is the task's own options.
    const own = words.operands.slice(0, this.rated.guessed ? words.beforeDashes : undefined);
    for (const { arg, after } of own) if (!after) this.operand(arg);
    const passedOn = operandsOf(words, own.length).filter(({ text }) => text !== "--");
    if (passedOn.length > 0) this.read(sortWords(passedOn));
  }

  private operand(arg: Arg): void {
    const { freeOperands, script } = this.run.reading;
    if (freeOperands || arg === script) return;
    if (isUrl(arg) && !arg.unknown)
      this.outline.places.push(placeOfUrl(arg.text), ...environmentsIn(arg.text.replace(/^[^?]*/, "")));
    else if (!this.isFree(arg)) this.outline.operands.push(arg);
  }

  private value(name: string, value: Arg, isText: boolean): void {
    const { outline } = this;
    const [setting = "", key = ""] = /^([\w.-]+)=/.exec(knownPart(value)) ?? [];
    const content = value.unknown ? value : { text: value.text.slice(setting.length) };
    const picksPlace = PICKS_PLACE.test(name) || PICKS_PLACE.test(key);
    if (!picksPlace) {
      const isProse = isText && /^[^{[].*\s/s.test(content.text);
      if (isProse || HOLDS_PROSE.test(name) || HOLDS_PROSE.test(key)) return;
      if (value.unknown && (isText || name.endsWith("-file"))) return;
      if (isText) outline.places.push(...environmentsIn(content.text));
      if (isText || this.isFree(content)) return;
    }
    outline.unread ||= !!value.unknown;
    const [target, other] = this.rated.targets;
    // A grant's target holds it already.
    if (target?.name === value.text && !other) return;
    const isPlace =
      (picksPlace || environmentsIn(value.text).length > 0) &&
      !this.rated.targets.some(({ name }) => name === value.text);
    (isPlace ? outline.places : outline.values).push(`${name} ${isUrl(value) ? placeOfUrl(value.text) : value.text}`);
  }

  /** Whether it is free text, a number or a file's name. Any environment that it suggests is kept all the same. */
  private isFree(arg: Arg): boolean {
    const { text, unknown } = arg;
    if (unknown && unknown.glob === undefined) return !!unknown.number || !!unknown.fresh || !!unknown.job;
    if (NUMBER.test(text)) return true;
    const isText = /\s/.test(text);
    if (!isText && (isUrl(arg) || HOLDS_SETTINGS.test(nameOf(text)) || !(unknown || this.isFile(text)))) return false;
    this.outline.places.push(...environmentsIn(isText ? text : this.shortened(text)));
    return true;
  }

  private isFile(text: string): boolean {
    const disk = this.findings.disk.aside();
    if (text.includes(":")) return false;
    const isThere = (from: string): boolean => disk.inspect(disk.resolve(text, from).path)?.kind === "file";
    return FILE_ENDING.test(text) || realDirectories(this.scope.state).every(isThere);
  }

  /** The path without the project or home in front, whose names say nothing of this run. */
  shortened(path: string): string {
    const { projects } = this.findings;
    const root = path.startsWith("/") ? (projects.around(path) ?? projects.home) : undefined;
    return root !== undefined && isWithin(path, root) ? path.slice(root.length + 1) : path;
  }
}

export function outlineOf(findings: Findings, scope: Scope, run: Run, rated: Rated): Outline | undefined {
  // Work is held only to a live environment that it inherits, since its words do not show that.
  const live = rated.impact === "work" ? findings.targeting.filter(productionIn) : [];
  if (rated.impact !== "outward") return live.length > 0 ? { ...emptyOutline(), setting: live } : undefined;
  const { args, reading } = run;
  const outliner = new Outliner(findings, scope, run, rated);
  for (const words of reading.sorted ?? [sortWords(args)]) outliner.read(words);
  const { outline } = outliner;
  const directories = reading.freeOperands ? [] : realDirectories(scope.state).map((path) => outliner.shortened(path));
  const isPlacedByDirectory = rated.guessed || reading.actsOnDirectory;
  const nodeEnv = scope.state.variables.get("NODE_ENV");
  outline.setting = [
    ...directories.flatMap((path) => (isPlacedByDirectory && path !== "" ? `in ${path}` : environmentsIn(path))),
    ...(nodeEnv?.exported && !nodeEnv.value.unknown ? [`NODE_ENV=${nodeEnv.value.text}`] : []),
    ...findings.targeting,
    ...rated.secrets.flatMap(({ path, place }) => (path === place ? [] : path)),
  ];
  return outline;
}

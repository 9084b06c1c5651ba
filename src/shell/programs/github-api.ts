import { phrase } from "../../model/phrase.js";
import { type Arg, attached, knownPart, literal } from "../arg.js";
import type { Target } from "../effect.js";
import { operandsOf, valuesOf } from "../rating/call-words.js";
import type { RatedCall } from "../rating/program.js";
import { listOf } from "../rating/rate-lines.js";
import type { Rating } from "../rating/reading.js";
import { addressOf, isUrl, named, SOME_ADDRESS, SOME_TARGET } from "../rating/targets.js";

const ID = /^(\d+|[\da-f]{40})$/;
/** A block string, a string, a comment, a name, or a sign. An unclosed string runs to the end. */
const GRAPHQL_TOKEN = /"""(?:\\"""|[^"]|"(?!""))*(?:"""|$)|"(?:[^"\\]|\\.)*"?|#[^\n\r]*|\w+|[^\s,]/gs;

/** The fields that a GraphQL document's operations start with. Undefined if a fragment hides some. */
function topFields(document: string): string[] | undefined {
  const fields: string[] = [];
  let [braces, parentheses] = [0, 0];
  for (const [token] of document.matchAll(GRAPHQL_TOKEN)) {
    if (token === "(" || token === ")") parentheses += token === "(" ? 1 : -1;
    else if (parentheses > 0) continue;
    else if (token === "{" || token === "}") braces += token === "{" ? 1 : -1;
    else if (braces !== 1) continue;
    else if (token === ".") return undefined;
    // The name before a colon is only an alias.
    else if (token === ":") fields.pop();
    else if (/^\w/.test(token)) fields.push(token);
  }
  return [...new Set(fields)];
}

function rateGraphql(fields: Arg[], isHidden: boolean): Omit<Rating, "paths"> {
  const queries = fields.filter((field) => knownPart(field).startsWith("query=")).map((field) => attached(field, 6));
  const choosesOperation = fields.some((field) => /^operationName=|^[^=]*$/.test(knownPart(field)));
  // A document with several operations runs none unless it is told which, so its start decides.
  const isQuery = (query: Arg): boolean =>
    (!choosesOperation && /^\s*(query\b[\s\w]*[({]|\{)/.test(knownPart(query))) ||
    (!query.unknown && !/^@|mutation/.test(query.text));
  const hasHiddenField = isHidden || fields.some((field) => !knownPart(field).includes("="));
  if (!hasHiddenField && queries.every(isQuery)) return { impact: "look", does: phrase`reads from GitHub's API` };
  const [query, ...more] = queries;
  const names = query && !query.unknown && more.length === 0 && !hasHiddenField ? topFields(query.text) : undefined;
  if (!names?.length) {
    return { impact: "outward", does: phrase`sends GitHub a request that cannot be read`, targets: [SOME_TARGET] };
  }
  return {
    impact: names.some((name) => name.startsWith("delete")) ? "destroy" : "outward",
    does: phrase`changes something on GitHub with ${listOf(names)}`,
    targets: names.map((name) => ({ kind: "other", name: `POST graphql ${name}` })),
  };
}

/** The method and the path, with a wildcard for each id. An owner or a repository whose name is a number is no id. */
function endpointOf(method: Arg, path: Arg): Target {
  const [route = ""] = path.text.replace(/^(\w+:\/\/[^/]*)?\//, "").split("?");
  const parts = route.split("/");
  const isOdd = path.unknown || method.unknown || parts.some((part) => /^\.\.?$|[%#\s]/.test(part));
  if (isOdd || named(literal(method.text + route)).name === undefined) return SOME_TARGET;
  const fixed = parts[0] === "repos" ? 3 : 2;
  const general = parts.map((part, index) => (index >= fixed && ID.test(part) ? "*" : part));
  return { kind: "other", name: `${method.text.toUpperCase()} ${general.join("/")}` };
}

/** `gh api` sends a GET, or a POST once it has fields, unless it is given a method. */
export function rateApi({ words, rating }: RatedCall): Rating {
  const [path = literal(""), ...more] = operandsOf(words, 1);
  const typed = valuesOf(words, "-F|--field");
  const fields = [...valuesOf(words, "-f|--raw-field"), ...typed];
  const inputs = valuesOf(words, "--input");
  const files = typed
    .filter((field) => /^[^=]*=@/.test(knownPart(field)))
    .map((field) => attached(field, knownPart(field).indexOf("=") + 2));
  const headers = valuesOf(words, "-H|--header");
  const sent = [...files, ...inputs];
  const paths = [...sent, ...[path, ...fields, ...headers].filter((arg) => arg.unknown)];
  const mayBeUrl = !!path.unknown && !/^[\w-]*\//.test(knownPart(path));
  const hosts = [...(rating.targets ?? []), ...(isUrl(path) ? [addressOf(path)] : mayBeUrl ? [SOME_ADDRESS] : [])];
  const overrides = headers.some((header) => /override|^[^:]*$/i.test(knownPart(header)));
  const isHidden = !!words.loose || more.length > 0 || overrides || words.options.some(({ sure }) => !sure);
  const method = valuesOf(words, "-X|--method").at(-1) ?? literal(fields.length + inputs.length > 0 ? "POST" : "GET");

  if (path.text === "graphql" && /^(GET|POST)$/i.test(method.text)) {
    const graphql = rateGraphql(fields, isHidden || inputs.length > 0);
    const impact = graphql.impact === "look" && files.length > 0 ? "outward" : graphql.impact;
    return { ...graphql, impact, targets: [...hosts, ...(graphql.targets ?? [])], paths };
  }
  if (!isHidden && !method.unknown && /^(GET|HEAD)$/i.test(method.text) && sent.length === 0) {
    return { impact: "look", does: phrase`reads ${path.text} from GitHub's API`, targets: hosts, paths };
  }
  const targets = [...hosts, isHidden ? SOME_TARGET : endpointOf(method, path)];
  if (isHidden || method.unknown) {
    return {
      impact: "destroy",
      does: phrase`sends GitHub a request that cannot be read, and may delete`,
      targets,
      paths,
    };
  }
  if (/^DELETE$/i.test(method.text))
    return { impact: "destroy", does: phrase`deletes ${path.text} on GitHub`, targets, paths };
  const isForced = fields.some((field) => field.text === "force=true");
  const does = phrase`sends a ${method.text.toUpperCase()} to ${path.text} on GitHub`;
  return { impact: isForced ? "destroy" : "outward", does, targets, paths };
}

import { phrase } from "../../model/phrase.js";
import { type Arg, attached, HERE, knownPart, literal } from "../arg.js";
import { operandsOf } from "../rating/call-words.js";
import { type Options, valuesGiven } from "../rating/options.js";
import type { Invoked, RatedCall, Table } from "../rating/program.js";
import type { Rating, Reading } from "../rating/reading.js";
import { addressOf, distinct, placeOf, SOME_ADDRESS } from "../rating/targets.js";

const PROXY_VARIABLE = /^(https?|all)_proxy$/i;
/** A header with no proper name, or a request with no host, can pass for commands to a server such as Redis. */
const ODD_HEADER = /^(?![\w-]+[:;])|^host:\s*$|[\r\n]/i;

/** The file that a value such as `@a.json`, `name=@a.json;type=text/plain` or `name=<a.json` sends. */
function fileIn(value: Arg): Arg[] {
  const at = /^[^=@<]*=?[@<]/.exec(knownPart(value))?.[0].length;
  if (at === undefined) return value.unknown ? [value] : [];
  return [value.unknown ? attached(value, at) : literal(value.text.slice(at).replace(/;.*/s, ""))];
}

/** A request is a look if it is a GET or a HEAD over HTTP, with no body, file or login. */
function rateRequest({ given, operands, unsure }: Options, { env }: Invoked): Rating {
  const values = (...options: string[]): Arg[] => options.flatMap((option) => given.get(option) ?? []);
  const all = [...operands, ...values("--url")];
  const local = all.filter((url) => /^file:/i.test(knownPart(url)));
  const urls = all.filter((url) => !/^file:/i.test(knownPart(url)));
  const proxies = [
    ...values("-x"),
    ...[...(env ?? [])].flatMap(([name, value]) => (PROXY_VARIABLE.test(name) ? value : [])),
  ];
  const isRedirected = unsure || given.has("--resolve") || given.has("-K");
  const targets = distinct([...[...urls, ...proxies].map(addressOf), ...(isRedirected ? [SOME_ADDRESS] : [])]);
  const place = placeOf(targets);

  const data = values("-d", "--data-binary", "--data-urlencode", "--json", "-F");
  const headers = values("-H", "-A", "-e", "--header");
  const cookies = values("-b").filter((value) => !knownPart(value).includes("="));
  const files = [
    ...data.flatMap(fileIn),
    ...headers.filter((value) => /^@|^$/.test(knownPart(value)) && value.text !== "").flatMap(fileIn),
    ...values("-T", "--post-file"),
    ...cookies,
  ];
  const localPaths = local.map((url) => (url.unknown ? url : literal(url.text.replace(/^file:(\/\/[^/]*)?/i, ""))));
  const base = { targets, paths: [...new Set([...files, ...localPaths, ...values("-K")])] };

  const methods = values("-X", "--method");
  const hasBody = data.length + values("--data-raw", "--post-data", "--form-string").length > 0;
  if (methods.some((method) => method.unknown || /^DELETE$/i.test(method.text))) {
    return { ...base, impact: "destroy", does: phrase`sends a ${methods.at(-1)?.text ?? ""} request to ${place}` };
  }
  if (files.length > 0 || (hasBody && (!given.has("-G") || given.has("-F")))) {
    return { ...base, impact: "outward", does: phrase`sends data to ${place}` };
  }
  const method = methods.find(({ text }) => !/^(GET|HEAD|OPTIONS)$/.test(text));
  if (method) return { ...base, impact: "outward", does: phrase`sends a ${method.text} request to ${place}` };
  if (given.has("-u") || given.has("-n")) return { ...base, impact: "outward", does: phrase`logs in to ${place}` };
  // Other protocols can send commands in the URL, and a file's URL can hide its name behind escapes.
  const isOdd =
    urls.some((url) => /^@|^(?!https?:)[a-z\d+.-]+:\//i.test(knownPart(url))) ||
    values("-H", "--header").some((header) =>
      ODD_HEADER.test(header.unknown ? `${knownPart(header)}…` : header.text),
    ) ||
    local.some((url) => /[%{[]/.test(url.text));
  const overrides = headers.some((header) => /method-override/i.test(header.text));
  if (isOdd || overrides || unsure || given.has("-K"))
    return { ...base, impact: "outward", does: phrase`connects to ${place}` };
  return { ...base, impact: "look", does: urls.length > 0 ? phrase`fetches from ${place}` : phrase`reads a file` };
}

function readRequest(options: Options, invoked: Invoked): Reading {
  const { given } = options;
  const { name } = invoked;
  const rating = rateRequest(options, invoked);
  const outputs = valuesGiven([options], "-o", "-w");
  // curl puts parts of the URL in place of `#1`, and `%output{…}` in a format names a file.
  const template = outputs.find((arg) => arg.unknown || /#\d|%output|^@/.test(arg.text));
  if (template && name === "curl")
    return { rating, opaque: phrase`${template.text} can make ${name} write other files` };
  const namesOwn = name === "curl" ? given.has("-O") : !given.has("-O") && !given.has("--spider");
  if (!namesOwn) return { rating };
  return {
    rating,
    writes: [{ how: "within", path: HERE }],
    opaque: phrase`${name} chooses the name of the file that it writes`,
  };
}

/** Every operand that is no port, record type or setting is a host that learns of the call. */
function reachesHosts({ words, rating }: RatedCall): Reading {
  const isHost = (arg: Arg): boolean =>
    !/^(\+.*|\d{1,5}(-\d{1,5})?|A|AAAA|ANY|CAA|CNAME|MX|NS|PTR|SOA|SRV|TXT)$/s.test(arg.text);
  const operands = operandsOf(words);
  // Alone, even a number is an address.
  const hosts = operands.some(isHost) ? operands.filter(isHost) : operands;
  const targets = distinct([...(rating.targets ?? []), ...hosts.map(addressOf)]);
  if (targets.length === 0) return { rating: { ...rating, targets: [SOME_ADDRESS] } };
  return { rating: { ...rating, targets, does: phrase`${rating.does} ${placeOf(targets)}` } };
}

export const NETWORK: Table = {
  curl: {
    files: "shows",
    mild: `--show-error --fail --fail-with-body --include --compressed --no-progress-meter --header --data --data-raw --data-urlencode
      --max-time --connect-timeout --write-out --output`,
    kind: "strict",
    options: `-s|--silent -S|--show-error -f|--fail --fail-with-body -L|--location -i|--include -I|--head -v|--verbose -G|--get
      -k|--insecure -N|--no-buffer -g|--globoff -46 --compressed --http1.1 --http2 --progress-bar --no-progress-meter -q
      -X|--request= -H|--header=~ -A|--user-agent=~ -e|--referer= -u|--user=~ -b|--cookie=~ -d|--data|--data-ascii=~ --data-raw=~
      --json=~ --data-binary=~ --data-urlencode=~ -F|--form=~ --form-string=~ -m|--max-time= --connect-timeout= --retry=
      --retry-delay= --retry-max-time= --max-redirs= --max-filesize= --limit-rate= --retry-connrefused --retry-all-errors
      -r|--range= -x|--proxy= --noproxy= --resolve= --cacert= --url= --proto= --tlsv1.2 --tlsv1.3 --path-as-is --raw
      -w|--write-out=~ --create-dirs -O|--remote-name -o|--output=> -D|--dump-header=> -c|--cookie-jar=> -K|--config=!
      -T|--upload-file=! -n|--netrc!`,
    dashIsOutput: true,
    refine: readRequest,
  },
  wget: {
    kind: "strict",
    options: `-q|--quiet -S|--server-response -c|--continue --spider --no-verbose --no-check-certificate --timeout|-T=
      -t|--tries= --header= -U|--user-agent= --post-data= --post-file=! --method=! -O|--output-document=>
      -P|--directory-prefix=/`,
    dashIsOutput: true,
    refine: readRequest,
  },
  "dig nslookup host": {
    kind: "plain",
    options: "-tpcq= -46avx",
    closed: true,
    noLookWith: /^\+do/,
    rates: `
      -f => outward sends the lines of a file to
      look looks up`,
    targets: "-q@",
    finish: reachesHosts,
  },
  ping: { kind: "plain", options: "-ciWwts=", rates: "look pings", finish: reachesHosts },
  "traceroute whois": { rates: "look looks up", closed: true, options: "-46nIT -mqw=", finish: reachesHosts },
  "nc ncat netcat": {
    options: "-zvnu46 -wGpx=",
    closed: true,
    targets: "-x@",
    rates: `
      -e|-c|-l|--exec|--sh-exec => outward opens a connection with
      -z => look checks a port of
      outward sends data to`,
    finish: reachesHosts,
  },
  "telnet ftp sftp mosh": { rates: "outward connects to", finish: reachesHosts },
  "http https xh": { rates: "outward sends a web request", connects: true },
};

import fc from "fast-check";
import { quoteWords } from "../../src/base/quote.js";

// No piece starts with a slash, but for /dev/null and its like: generated commands are really run.

const oneOf = (words: string) =>
  fc.constantFrom(...words.split(/\s+/).map((word) => word.replaceAll("␣", " ").replaceAll("⏎", "\n")));
const joined = (separator: string, ...parts: fc.Arbitrary<string>[]) =>
  fc.tuple(...parts).map((all) => all.join(separator));
const several = (part: fc.Arbitrary<string>, maxLength: number, separator = " ") =>
  fc.array(part, { maxLength, size: "max" }).map((all) => all.join(separator));
const quoted = (text: string) => quoteWords([text]);

const path = oneOf(
  `x y z z d d/ d/x d/z d/e d/.. .h l l/ l/x l/.. l/../z m n ../z ~/z z/w z/../y . 'q␣r' "z" {z,w} d/* * -- -i`,
);
const word = fc.oneof(
  path,
  oneOf(`-x '' "a␣b" \\; '$(b)' "\\$x" a$ "a$" $'x\\ty' {} x{1,2} [x] x=1 '#' x#y é ~ '~' "$(cat␣<<'E'⏎it's␣(b)⏎E⏎)"`),
);
const redirect = fc.oneof(
  joined("", oneOf("> >> 2> &> >| <> < 1< 3> >&"), path),
  oneOf("2>&1 >&2 >/dev/null >/dev/stdout 2>/dev/stderr 1>&0 <<<x"),
);
const withOptions = (name: string, options: string) =>
  joined(" ", fc.constant(name), several(fc.oneof(path, path, oneOf(options)), 4));
const writer = fc.oneof(
  withOptions("cp", "-t -T -f -r -P -a -td --target=d -v"),
  withOptions("mv", "-t -T -f -n --t"),
  withOptions("rm", "-f -r -rf --rec"),
  withOptions("mkdir", "-p -m700"),
  withOptions("touch", "-c -r"),
  withOptions("tee", "-a"),
  withOptions("chmod 700", "-v"),
  withOptions("sort", "-o -ro -oz --out --output=z -k1 -t"),
  withOptions("uniq", "-c -f1 -f"),
  withOptions("sed", "-n -i -ni -i.bak --in -e p p s/b/c/ 's/b/c/w␣z' 'w␣w' '' -s"),
  joined(
    " ",
    oneOf("find find␣d find␣l/"),
    several(oneOf("-name␣x -fprint␣z -exec␣a␣{}␣\\; -exec␣b␣{}␣+ -exec␣touch␣w␣\\; -o -prune"), 3),
  ),
);
const wrapper = oneOf("env env␣CI=1 CI=1 nice␣-n␣1 timeout␣9 command time xargs xargs␣-I{} exec builtin !");
const program = fc.oneof(
  { weight: 3, arbitrary: joined(" ", oneOf("a b c f echo true false head cat"), several(word, 2)) },
  { weight: 3, arbitrary: writer },
  { weight: 2, arbitrary: joined(" ", oneOf("cd cd cd␣-P"), path) },
);
const simple = joined(
  " ",
  fc.oneof(fc.constant(""), fc.constant(""), wrapper),
  program,
  fc.oneof(fc.constant(""), redirect),
);
const operator = oneOf("&& && || ; | ⏎ |&");
const list = (item: fc.Arbitrary<string>) => joined(" ", item, several(joined(" ", operator, item), 2));
const nested = fc.oneof(
  list(simple).map((inner) => `( ${inner} )`),
  list(simple).map((inner) => `{ ${inner}; }`),
  joined(" -c ", oneOf("bash sh"), list(simple).map(quoted)),
);

/** Well-formed commands, with the paths and options that could mislead. */
export const everyday = list(fc.oneof({ weight: 5, arbitrary: simple }, nested));

const value = oneOf(
  `x z d d/z .. l '' -i -oz 'q␣r' 'z␣-i' '*' 3 ~/z 'path[$(b)]' "$w" ./$v/z "$(echo␣z)" $(pwd)/z $? "$UP" {x,z}`,
);
const expansion =
  oneOf(`$v "$v" $w "$w" $V \${v} "\${v:-z}" \${v%/*} \${#v} ./$v/z "./$w" z$v "$v"z $v:h "$v[w]" $? $OPTION "$UP"/z $HOME/z "$PWD"/z
  $(a) "$(b␣$v)" \`c\` $(echo␣z) "$(echo␣-i)" $(pwd)/z <(a␣$w) $((1+2)) $((v+1)) $((w))`);
const operand = fc.oneof({ weight: 3, arbitrary: expansion }, { weight: 2, arbitrary: oneOf("x z d d/* *") });
const setting = fc.oneof(
  { weight: 5, arbitrary: joined("=", oneOf("v v w V export␣V export␣v"), value) },
  oneOf("read␣v␣<x read␣-r␣w␣<<<z unset␣v export␣V v=x␣: v=z␣>n/z path=d IFS=/ source␣venv/bin/activate"),
);
const use = fc.oneof(
  {
    weight: 4,
    arbitrary: joined(" ", oneOf("a b f V=1␣a V=$v␣b env␣V=2␣c v=d␣a echo printf␣%s"), several(operand, 2)),
  },
  { weight: 4, arbitrary: joined(" ", oneOf("touch rm␣-f mkdir␣-p cp␣x sed␣p sort echo␣k␣> a␣< cd"), operand) },
  joined("", oneOf("cat␣<<E⏎ a␣<<E⏎"), expansion, fc.constant("\nE\ntrue")),
  oneOf("$v wait break continue exit␣$v"),
);
const condition = fc.oneof(
  oneOf("a f"),
  joined(" ", oneOf("[␣-f [␣!␣-z [␣x␣= [␣1␣-eq ["), operand, fc.constant("]")),
  joined(" ", oneOf("[[␣-d [[␣x␣== [[␣1␣-lt [[␣-v"), operand, fc.constant("]]")),
);
const step = fc.oneof(setting, use, use);
const body = joined(" ", step, several(joined(" ", oneOf("; ; && || | &"), step), 2));
const template = (strings: TemplateStringsArray, ...parts: fc.Arbitrary<string>[]) =>
  fc.tuple(...parts).map((values) => String.raw({ raw: strings }, ...values));
const compound = fc.oneof(
  body,
  template`( ${body} )`,
  template`if ${condition}; then ${body}; else ${step}; fi`,
  template`for ${oneOf("v w")} in ${several(fc.oneof(value, operand), 2)}; do ${body}; done`,
  template`while read w; do ${body}; done <x`,
  template`until ${body}; a; do b; done`.filter((text) => !text.includes("continue")),
  template`case ${operand} in x) ${step};; z|d) ${step};& *) ${step};; esac`,
  template`a "$(${body})"`,
  template`bash -c ${body.map(quoted)}`,
);

/** Variables, substitutions, conditions, loops, background jobs, virtual environments and prefixes. */
export const scripted = joined("; ", setting, compound, fc.oneof(compound, use));

const move =
  oneOf(`cd␣d cd␣.. cd␣l cd␣"$UP" cd␣"$(echo␣d)" cd␣- pushd␣d popd eval␣cd␣d CDPATH=..␣cd␣away HOME=d cd␣d* cd
  ln␣-s␣../away␣z mv␣l␣z cp␣-a␣l␣z chdir␣d true`);
const act = fc.oneof(
  joined(
    " ",
    oneOf("touch echo␣k␣>> rm␣-f mkdir␣-p cp␣x env␣-C␣d␣touch"),
    oneOf("x z z/t z/w deep/w ~/w */x l*/x ../w"),
  ),
  oneOf("a b find␣d␣-name␣x␣-execdir␣touch␣w␣\\;"),
);
const steps = several(fc.oneof(move, act), 2, "; ").map((text) => text || "true");
const detour = fc.oneof(
  steps,
  steps.map((inner) => `for i in 1 2; do ${inner}; done`),
  steps.map((inner) => `if a; then ${inner}; fi`),
  joined("", fc.constant("g() { "), steps, fc.constant("; }; "), move, fc.constant("; g")),
  steps.map((inner) => `trap ${quoted(inner)} EXIT`),
);

/** Commands that reach a path by a way that cannot always be followed. */
export const roundabout = joined("; ", detour, detour, act);

const piece =
  oneOf(`␣ ␣ ␣ ␣ ␣ a b ␣b␣ ␣c ;␣c x z ; ⏎ ⏎ && | & \\ \\⏎ \\\\ ' ' " " '' $ $' $" $( ) ( \` # { } , .. [ ] * ? ~ = : ! - 1 2 > >z < >&
  <<E <<'E' <<-E ⏎E⏎ E \\t "$(cat␣<<'E'⏎ ⏎E⏎)" time cd␣d CI= {a,b} @( % <1-2> =a v= $v \${v \${v:- $(( )) [[␣ ␣]] if␣ ;then␣ ;fi <( \\' \\" \\$`);

/** Scraps of syntax in any order, to find where the parser and bash disagree. */
export const scrambled = joined("", oneOf("a␣ a␣ a a␣x␣ CI="), several(piece, 9, "")).map((text) =>
  text.replaceAll("\\t", "\t"),
);

export const scrambledForSh = scrambled.map((text) => `sh -c ${quoted(text)}`);

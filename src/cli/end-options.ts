// Where a person's own words follow a command, none of them is read as an option, not even as one that sayso has.

/** Puts `--` before the text of `sessions say`, and before the command of `approve ID instead`. */
export function endOptions(argv: string[]): string[] {
  const afterOptions = (at: number): number => {
    const word = argv[at] ?? "";
    if (word === "--state-dir" || word === "--config") return afterOptions(at + 2);
    return /^--(json$|state-dir=|config=)/.test(word) ? afterOptions(at + 1) : at;
  };
  const endAt = (at: number): string[] => (argv[at] === "--" ? argv : argv.toSpliced(at, 0, "--"));
  const first = afterOptions(2);
  const second = afterOptions(first + 1);
  const third = afterOptions(second + 1);
  if (argv[first] === "approve" && argv[third] === "instead") return endAt(third + 1);
  const wantsHelp = argv.length === third + 1 && (argv[third] === "--help" || argv[third] === "-h");
  return argv[first] === "sessions" && argv[second] === "say" && !wantsHelp ? endAt(third) : argv;
}

import { need, needLength } from "./content.js";

const STRING_OPTION = 3;

export function checkCommand({ name = "", description, options = [] }) {
  need(/^[-_'\p{Ll}\p{Lo}\p{N}]{1,32}$/u.test(name), "name", "Command name is invalid");
  needLength(description, 1, 100, "description");
  need(options.length <= 1, "options", "RIG LIMIT: only one option is modelled here");
  for (const option of options) {
    const isFreeText = option.type === STRING_OPTION && !option.required && !option.choices;
    need(isFreeText, "options", "RIG LIMIT: only optional free text is modelled here");
    checkCommand(option);
  }
}

/** What Discord's client sends for typed text, if that names a command registered for the place. */
export function invocation(commands, text: string, direct: boolean, pasted = false) {
  const [, name, words] = /^\/(\S+)\s*(.*)$/s.exec(text.trim()) ?? [];
  const command = commands.find((known) => known.name === name && (known.contexts?.includes(direct ? 1 : 0) ?? true));
  if (!command) return undefined;
  const [option] = command.options;
  // Typing selects an optional option. Pasting does not, so pasted text is dropped unless it names the option.
  const isNamed = words.startsWith(`${option.name}:`);
  const unnamed = pasted ? "" : words;
  const value = isNamed ? words.slice(option.name.length + 1).trim() : unnamed;
  const options = value ? [{ name: option.name, type: option.type, value }] : undefined;
  return { id: command.id, name, type: 1, options };
}

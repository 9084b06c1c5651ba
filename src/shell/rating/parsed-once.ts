/** Keeps what is made of each of the table's strings. Text from a command must not come here, since nothing is dropped. */
export function parsedOnce<T>(parse: (text: string) => T): (text: string) => T {
  const parsed = new Map<string, T>();
  return (text) => {
    const result = parsed.get(text) ?? parse(text);
    parsed.set(text, result);
    return result;
  };
}

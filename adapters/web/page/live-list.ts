/** Keeps a list up to date. An item that has not changed keeps its element, and so its focus, selection and place on screen. */
export class LiveList<Item> {
  private shown = new Map<string, { version: string; node: HTMLElement }>();

  constructor(
    readonly root: HTMLElement,
    private readonly keyOf: (item: Item) => string,
    private readonly draw: (item: Item, earlier?: HTMLElement) => HTMLElement,
  ) {}

  get keys(): string[] {
    return [...this.shown.keys()];
  }

  show(items: Item[]): void {
    const before = this.shown;
    const focused = [...before].find(([, { node }]) => node.contains(document.activeElement))?.[0];
    this.shown = new Map(
      items.map((item) => {
        const [key, version] = [this.keyOf(item), JSON.stringify(item)];
        const earlier = before.get(key);
        return [key, earlier?.version === version ? earlier : { version, node: this.draw(item, earlier?.node) }];
      }),
    );
    for (const [key, { node }] of before) if (this.shown.get(key)?.node !== node) node.remove();
    for (const [index, { node }] of [...this.shown.values()].entries()) {
      const there = this.root.children[index] ?? null;
      if (there !== node) this.root.insertBefore(node, there);
    }
    const heir = focused === undefined ? undefined : this.shown.get(focused)?.node;
    if (heir?.contains(document.activeElement) === false) {
      heir.querySelector<HTMLElement>("a, button, summary")?.focus({ preventScroll: true });
    }
  }
}

const CAPACITY = 2000;

/** The ids of the latest events, by which a redelivery is recognised. */
export class RecentIds {
  readonly #ids = new Set<string | number>();

  /** Remembers the id, and says whether this is its first sighting. */
  remember(id: string | number): boolean {
    if (this.#ids.has(id)) return false;
    this.#ids.add(id);
    for (const oldest of this.#ids) {
      if (this.#ids.size <= CAPACITY) break;
      this.#ids.delete(oldest);
    }
    return true;
  }
}

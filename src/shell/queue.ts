/** Runs work one piece at a time, in the order in which it was added. */
export class Queue {
  #last: Promise<unknown> = Promise.resolve();
  #length = 0;

  get idle(): boolean {
    return this.#length === 0;
  }

  add<T>(work: () => Promise<T>): Promise<T> {
    this.#length++;
    const result = this.#last.then(work).finally(() => this.#length--);
    this.#last = result.then(
      () => {},
      () => {},
    );
    return result;
  }
}

import type { AnyModel } from "@anywidget/types";

interface Reply {
  reply: string;
  result?: unknown;
  error?: string;
}

/** Commands to the kernel, matched to their replies by id. */
export class Channel {
  onPush: (message: never) => void = () => {};
  #model: Pick<AnyModel, "on" | "send">;
  #open = new Map<string, { sent: number; settle: (reply: Reply) => void }>();

  constructor(model: Pick<AnyModel, "on" | "send">) {
    this.#model = model;
    model.on("msg:custom", (message) => {
      if (!("reply" in message)) return this.onPush(message as never);
      this.#open.get(message.reply)?.settle(message);
      this.#open.delete(message.reply);
    });
  }

  /** Milliseconds for which the oldest command has had no reply. */
  get silence(): number {
    const [oldest] = this.#open.values();
    return oldest ? performance.now() - oldest.sent : 0;
  }

  request<T = void>(command: string, args: object = {}): Promise<T> {
    const id = Math.random().toString(36).slice(2); // other browser tabs hear the replies too
    return new Promise((resolve, reject) => {
      const settle = ({ result, error }: Reply) => (error ? reject(new Error(error)) : resolve(result as T));
      this.#open.set(id, { sent: performance.now(), settle });
      this.#model.send({ id, command, args });
    });
  }
}

/** For a command of which only the latest call matters: one is under way at a time, and the rest collapse. */
export class Latest<T> {
  busy = false;
  #next: [T] | null = null;
  #send: (value: T) => Promise<unknown>;

  constructor(send: (value: T) => Promise<unknown>) {
    this.#send = send;
  }

  async ask(value: T): Promise<void> {
    this.#next = [value];
    if (this.busy) return;
    this.busy = true;
    try {
      while (this.#next) {
        const [next] = this.#next;
        this.#next = null;
        await this.#send(next);
      }
    } finally {
      this.busy = false;
    }
  }
}

import type { Caller } from './caller.ts';
import type { Namespace } from './namespace.ts';

export interface Request {
  readonly method: string;
  /** Such as `LISTSTATUS`. */
  readonly op: string;
  /** Decoded. */
  readonly path: string;
  readonly user: string;
  /** By name in lower case. */
  readonly parameters: Readonly<Record<string, string>>;
  readonly body: Buffer;
  /** Whether running it can change the namespace. The first leg of CREATE and APPEND only redirects. */
  readonly changes: boolean;
}

export interface Reply {
  readonly status: number;
  readonly headers?: Readonly<Record<string, string>>;
  /** Bytes are sent as they are, and anything else as JSON. */
  readonly body?: unknown;
}

/** How the server behaves. It may be changed while it runs. */
export interface Behaviour {
  /** Answer as an HttpFS gateway does: plain renames only, and its own error statuses. */
  httpFs: boolean;
  /** `dfs.ls.limit`: the entries in one page. */
  listLimit: number;
}

export interface Call extends Request {
  readonly namespace: Namespace;
  readonly caller: Caller;
  readonly behaviour: Behaviour;
}

/** Gives the body of a successful reply, or throws a `Refusal`. */
export type Operation = (call: Call) => unknown;

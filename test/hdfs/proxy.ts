import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type IncomingMessage, request, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

export interface Answer {
  status: number;
  headers?: IncomingHttpHeaders;
  body?: Buffer | string;
}

export interface Exchange {
  method: string;
  url: string;
  op: string;
  headers: IncomingHttpHeaders;
  response: ServerResponse;
  /** Asks the server behind, for this URL or another. */
  forward(url?: string): Promise<Required<Answer>>;
}

/** Without an answer, the connection stays as the handler leaves it. */
export type Handler = (exchange: Exchange) => Promise<Answer | undefined> | Answer | undefined;

export const pass: Handler = ({ forward }) => forward();

const page = (status: number): Handler => {
  return () => ({ status, headers: { 'content-type': 'text/html' }, body: `<html><h1>Error ${status}</h1></html>` });
};

export function exception(name: string, message = 'Injected', status = 403): Answer {
  return { status, body: JSON.stringify({ RemoteException: { exception: name, message } }) };
}

/** On Node.js 24, destroying a pipelined response that waits its turn leaves the connection open, as a stall. */
function cut(response: ServerResponse) {
  response.req.socket.destroy();
}

/** All that networks, balancers and NameNodes do to a call. */
export const FAULTS = {
  reset: ({ response }) => void cut(response),
  'reset after the call has run': async ({ forward, response }) => {
    await forward();
    cut(response);
  },
  stall: () => undefined,
  'stall in the body': ({ response }) => void response.write('{"Directory'),
  'JSON that ends early': async ({ forward }) => {
    const answer = await forward();
    return { ...answer, body: answer.body.length > 0 ? answer.body.slice(0, answer.body.length / 2) : '{' };
  },
  'reset in the body': ({ response }) => void response.write('{"Directory', () => cut(response)),
  'JSON of something else': () => ({ status: 200, body: '{"status":"maintenance"}' }),
  'HTML with 200': page(200),
  'HTML with 404': page(404),
  'HTML with 502': page(502),
  '503': () => ({ status: 503 }),
  'safe mode at start-up': () => exception('RetriableException', 'Name node is in safe mode.'),
  standby: () => exception('StandbyException', 'Operation category READ is not supported in state standby'),
} satisfies Record<string, Handler>;

/** An HTTP proxy in front of a test's own server. It is closed after the test. */
export async function startProxy(target: string, handler: Handler = pass) {
  const server = createServer(async (incoming, response) => {
    const { method = 'GET', url = '', headers } = incoming;
    const op = /[?&]op=(\w+)/.exec(url)?.[1] ?? '';
    proxy.seen.push({ method, url, op, headers });
    try {
      const body = await buffer(incoming);
      const forward = (path = url) => send(target, { method, path, headers }, body);
      const answer = await proxy.handler({ method, url, op, headers, response, forward });
      if (answer) response.writeHead(answer.status, answer.headers).end(answer.body);
    } catch {
      cut(response);
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const proxy = {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    handler,
    seen: [] as Pick<Exchange, 'method' | 'url' | 'op' | 'headers'>[],
    count: (op: string) => proxy.seen.filter((exchange) => exchange.op === op).length,
  };
  onTestFinished(() => server.close().closeAllConnections());
  return proxy;
}

async function send(target: string, options: object, body: Buffer) {
  const reply = await new Promise<IncomingMessage>((resolve, reject) =>
    request(target, options, resolve).on('error', reject).end(body),
  );
  const {
    'content-length': _length,
    'transfer-encoding': _encoding,
    connection: _connection,
    ...headers
  } = reply.headers;
  return { status: reply.statusCode!, headers, body: await buffer(reply) };
}

/** Applies `fault` to the first `times` calls of one operation. */
export function first(times: number, op: string, fault: Handler): Handler {
  let left = times;
  return (exchange) => (exchange.op === op && left-- > 0 ? fault : pass)(exchange);
}

/** Spoils this share of all requests, each with a fault that the seed picks. */
export function atRandom(share: number, seed: number, faults: Handler[] = Object.values(FAULTS)): Handler {
  let state = seed;
  const next = () => {
    state = (Math.imul(state, 1_664_525) + 1_013_904_223) >>> 0;
    return state / 2 ** 32;
  };
  return (exchange) => (next() < share ? faults[Math.floor(next() * faults.length)]! : pass)(exchange);
}

/** What Knox does: a prefix, basic authentication with a session cookie, and redirects to itself. */
export function gateway(user: string, password: string): Handler {
  const prefix = '/gateway/default';
  const expected = `Basic ${Buffer.from(`${user}:${password}`).toString('base64')}`;
  return async ({ url, headers, forward }) => {
    if (headers.authorization !== expected) return { status: 401, headers: { 'www-authenticate': 'BASIC realm="a"' } };
    if (!url.startsWith(prefix) || url.includes('user.name')) return { status: 404 };
    const answer = await forward(`${url.slice(prefix.length)}&user.name=${user}`);
    const location = answer.headers.location?.replace(/^.*?(?=\/webhdfs)|&user\.name=\w+/g, '');
    if (location) answer.headers.location = `http://${headers.host}${prefix}${location}`;
    answer.headers['set-cookie'] = ['KNOXSESSIONID=session1; Path=/gateway', 'rememberMe=deleteMe; Max-Age=0'];
    return answer;
  };
}

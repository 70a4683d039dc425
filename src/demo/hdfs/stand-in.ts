import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { messageOf } from '../../model/errors.ts';
import { joinPath } from '../../model/location.ts';
import type { Behaviour, Call, Reply, Request } from './call.ts';
import { Caller } from './caller.ts';
import { Refusal } from './inode.ts';
import { Namespace } from './namespace.ts';
import { READS, readableFile } from './reads.ts';
import { WRITES } from './writes.ts';

const PREFIX = '/webhdfs/v1';
const ANONYMOUS = 'dr.who';
/** These go on to a DataNode, whose part this server plays when the URL has `data=true`. */
const REDIRECTED = ['OPEN', 'CREATE', 'APPEND'];

/** Stands between a request and its reply, and may call `run` or not. Without a reply the connection is cut. */
export type Interceptor = (request: Request, run: () => Reply) => Promise<Reply | undefined> | Reply | undefined;

/** A WebHDFS server on loopback. */
export interface StandIn extends Behaviour {
  readonly url: string;
  readonly namespace: Namespace;
  intercept: Interceptor | undefined;
  close(): Promise<void>;
}

export async function startStandIn(namespace = new Namespace()): Promise<StandIn> {
  const server = createServer((incoming, response) => {
    serve(standIn, incoming, response).catch((error: unknown) => {
      // A client that went away is no news, but a fault in an interceptor is.
      if (incoming.complete) process.emitWarning(`The WebHDFS stand-in failed: ${messageOf(error)}`);
      response.req.socket.destroy();
    });
  });
  server.keepAliveTimeout = 0;
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const standIn: StandIn = {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    namespace,
    httpFs: false,
    listLimit: 1000,
    intercept: undefined,
    close: async () => {
      server.close().closeAllConnections();
      await once(server, 'close');
    },
  };
  return standIn;
}

/** The reply with which a server raises this exception. */
export function refusalReply(exception: string, message: string, httpFs = false): Reply {
  let status = httpFs ? 500 : 403;
  if (exception === 'FileNotFoundException') status = 404;
  else if (/IllegalArgument|UnsupportedOperation/.test(exception)) status = 400;
  return { status, body: { RemoteException: { exception, javaClassName: exception, message } } };
}

async function serve(standIn: StandIn, incoming: IncomingMessage, response: ServerResponse): Promise<void> {
  const request = await readRequest(incoming);
  if (!request) return send(response, { status: 404 });
  const run = (): Reply => answer(standIn, request, `${standIn.url}${incoming.url}&data=true`);
  const reply = standIn.intercept ? await standIn.intercept(request, run) : run();
  if (!reply) return void response.req.socket.destroy();
  // A DataNode sends this unasked, which some HTTP clients cannot take.
  if (request.changes && REDIRECTED.includes(request.op) && !standIn.httpFs) response.writeContinue();
  send(response, reply);
}

async function readRequest(incoming: IncomingMessage): Promise<Request | undefined> {
  const { pathname, searchParams } = new URL(incoming.url ?? '', 'http://localhost');
  if (!pathname.startsWith(PREFIX)) return undefined;
  const parameters = Object.fromEntries([...searchParams].map(([name, value]) => [name.toLowerCase(), value]));
  const method = incoming.method ?? 'GET';
  const op = parameters.op?.toUpperCase() ?? '';
  return {
    method,
    op,
    path: joinPath(decodeURIComponent(pathname.slice(PREFIX.length))),
    user: parameters.doas ?? parameters['user.name'] ?? ANONYMOUS,
    parameters,
    body: method === 'GET' ? Buffer.alloc(0) : await buffer(incoming),
    changes: method !== 'GET' && (!REDIRECTED.includes(op) || parameters.data === 'true'),
  };
}

function answer(standIn: StandIn, request: Request, dataUrl: string): Reply {
  const { namespace } = standIn;
  const { method, op, parameters } = request;
  const call: Call = { ...request, namespace, behaviour: standIn, caller: new Caller(namespace, request.user) };
  try {
    const operation = (method === 'GET' ? READS : WRITES[method])?.[op];
    if (!operation) throw new Refusal('IllegalArgumentException', `Invalid value for webhdfs parameter "op": ${op}`);
    if (!REDIRECTED.includes(op) || parameters.data === 'true') {
      return { status: op === 'CREATE' ? 201 : 200, body: operation(call) };
    }
    if (op === 'OPEN') readableFile(call);
    if (parameters.noredirect === 'true') return { status: 200, body: { Location: dataUrl } };
    return { status: 307, headers: { location: dataUrl } };
  } catch (error) {
    if (error instanceof Refusal) return refusalReply(error.exception, error.message, standIn.httpFs);
    throw error;
  }
}

function send(response: ServerResponse, { status, headers, body }: Reply): void {
  const isJson = body !== undefined && !Buffer.isBuffer(body);
  response.statusCode = status;
  response.setHeader('content-type', isJson ? 'application/json' : 'application/octet-stream');
  for (const [name, value] of Object.entries(headers ?? {})) response.setHeader(name, value);
  response.end(isJson ? JSON.stringify(body) : body);
}

import { readFile, stat } from 'node:fs/promises';
import type { z } from 'zod';
import { codeOf, messageOf, OpsError, UsageError } from '../model/errors.ts';
import { formatBytes, MB } from '../support/units.ts';

const LARGEST_DOCUMENT = 128 * MB;

export async function readText(file: string): Promise<string> {
  const unreadable = (error: unknown): never => {
    throw new UsageError(`Cannot read ${file} (${codeOf(error)})`);
  };
  if ((await stat(file).catch(unreadable)).size > LARGEST_DOCUMENT) {
    throw new UsageError(`${file} is over the limit of ${formatBytes(LARGEST_DOCUMENT)}`);
  }
  return new TextDecoder().decode(await readFile(file).catch(unreadable));
}

export function parseJson(text: string, source: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    // The parser's own message quotes the text, and an export can hold passwords.
    const position = /at position (\d+)/.exec(messageOf(error))?.[1];
    const line = position ? `, line ${text.slice(0, Number(position)).split('\n').length}` : '';
    throw new UsageError(`${source}${line} is not valid JSON; save it again, whole and in UTF-8`);
  }
}

export function shaped<T>(schema: z.ZodType<T>, value: unknown, source: string, expected: string): T {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  const [issue] = result.error.issues;
  throw new UsageError(`${source} is not ${expected} (${issue?.path.join('.') || 'top level'}: ${issue?.message})`);
}

export function isUrl(source: string): boolean {
  return /^https?:\/\//i.test(source);
}

export interface WebAccess {
  readonly user?: string;
  readonly passwordFile?: string;
  readonly caFile?: string;
  readonly timeout: number;
  /** What to do when the server asks for a login. */
  readonly loginAdvice: string;
}

/** Reads the document at a path below the server's URL. */
export type Get = (path: string) => Promise<string>;

/** A reader for one server. It can only GET, and follows no redirect, so the password goes nowhere else. */
export async function webReader(base: string, access: WebAccess): Promise<Get> {
  const url = URL.canParse(base) ? new URL(base) : undefined;
  if (!url) throw new UsageError(`${base} is not a URL`);
  if (url.username || url.password) throw new UsageError(`Leave the login out of ${url.origin}; ${access.loginAdvice}`);
  const root = `${url.origin}${url.pathname.replace(/\/+$/, '')}`;
  const headers = await loginHeaders(access);
  const { Agent, request } = await import('undici');
  const ca = access.caFile && (await readText(access.caFile));
  const dispatcher = new Agent({ connect: { ca }, maxResponseSize: LARGEST_DOCUMENT });

  return async (path) => {
    const unreachable = (error: unknown): never => {
      throw new OpsError(`Cannot read ${root}${path}: ${messageOf(error) || codeOf(error)}`);
    };
    const signal = AbortSignal.timeout(access.timeout);
    const { statusCode, body } = await request(root + path, { headers, dispatcher, signal }).catch(unreachable);
    const text = await body.text().catch(unreachable);
    if (statusCode === 200) return text;
    const advice = statusCode === 401 || statusCode === 403 ? access.loginAdvice : 'check the URL';
    throw new OpsError(`${root}${path} answered HTTP ${statusCode}; ${advice}`);
  };
}

async function loginHeaders({ user, passwordFile, loginAdvice }: WebAccess): Promise<Record<string, string>> {
  if (user === undefined && passwordFile === undefined) return {};
  if (user === undefined || passwordFile === undefined) throw new UsageError(`Half a login was given; ${loginAdvice}`);
  const password = (await readText(passwordFile)).replace(/\r?\n$/, '');
  return { authorization: `Basic ${Buffer.from(`${user}:${password}`).toString('base64')}` };
}

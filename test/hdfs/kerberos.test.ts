import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { UnavailableError } from '../../src/hdfs/filesystem.ts';
import { connect, folderOf, server } from './helpers.ts';
import { startProxy } from './proxy.ts';

afterEach(() => void vi.unstubAllEnvs());

/** Scripts in place of curl and klist, and a server that takes only the latest cookie. The lab has the real ones. */
async function kerberised() {
  const tools = folderOf({
    klist: '#!/bin/sh\n[ ! -e "$(dirname "$0")/expired" ]',
    curl: `#!/bin/sh
      cd "$(dirname "$0")"; printf x >> handshakes
      printf 'HTTP/1.1 401\\r\\nSet-Cookie: hadoop.auth=; Path=/\\r\\n\\r\\n'
      printf 'HTTP/1.1 403\\r\\nSet-Cookie: hadoop.auth="u=ops&s=%s"; HttpOnly\\r\\n\\r\\n' "$(cat secret)"`,
    secret: 'one',
    handshakes: '',
  });
  vi.stubEnv('PATH', `${tools}:${process.env.PATH}`);
  const read = (name: string) => readFileSync(join(tools, name), 'utf8');
  const proxy = await startProxy((await server()).url, ({ url, headers, forward }) =>
    headers.cookie === `hadoop.auth="u=ops&s=${read('secret')}"` && !url.includes('user.name')
      ? forward(`${url}&user.name=hdfs`)
      : { status: 401, headers: { 'www-authenticate': 'Negotiate' } },
  );
  const { primary: fs } = await connect({ webhdfs: [proxy.url] });
  return {
    fs,
    handshakes: () => read('handshakes').length,
    write: (name: string, text = '') => writeFileSync(join(tools, name), text),
    listings: () => Promise.all(Array.from({ length: 32 }, () => fs.list('/').catch((error) => error))),
  };
}

test('32 parallel calls share one handshake, and one more when the cookie runs out', async () => {
  const { handshakes, write, listings } = await kerberised();
  expect([await listings(), handshakes()]).toEqual([Array(32).fill([]), 1]);
  write('secret', 'two');
  expect([await listings(), handshakes()]).toEqual([Array(32).fill([]), 2]);
});

test('a change that is turned away for its cookie is sent again, and runs once', async () => {
  const { fs, write } = await kerberised();
  await fs.mkdirs('/a');
  write('secret', 'two');
  await fs.rename('/a', '/b');
  expect(await fs.list('/')).toMatchObject([{ pathSuffix: 'b' }]);
});

test('a ticket that ends in mid-run fails every call with one message', async () => {
  const { write, listings, handshakes } = await kerberised();
  await listings();
  write('secret', 'two');
  write('expired');
  const errors = await listings();
  expect(errors.filter((error) => !(error instanceof UnavailableError))).toEqual([]);
  expect(new Set(errors.map(({ message }) => message))).toEqual(
    new Set(['There is no Kerberos ticket; run "kinit", or pass --keytab']),
  );
  expect(handshakes()).toBe(1);
});

test('a host without the Kerberos tools is told what to install', async () => {
  const { fs } = await kerberised();
  vi.stubEnv('PATH', folderOf({}));
  await expect(fs.list('/')).rejects.toThrow('Kerberos needs klist; install krb5-workstation or krb5-user');
});

import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { run } from './process.ts';

export const KEYSTORE_PASSWORD = 'lab-keystore';

export interface Certificates {
  ca: string;
  certificate: string;
  key: string;
  keystore: string;
}

export function certificatesIn(folder: string): Certificates {
  const file = (name: string): string => join(folder, 'tls', name);
  return { ca: file('ca.pem'), certificate: file('server.pem'), key: file('server.key'), keystore: file('server.p12') };
}

/** Makes a private CA and a server certificate for `localhost` and 127.0.0.1, unless they are there. */
export async function ensureCertificates(folder: string): Promise<Certificates> {
  const files = certificatesIn(folder);
  if (existsSync(files.keystore)) return files;
  const cwd = join(folder, 'tls');
  mkdirSync(cwd, { recursive: true });
  writeFileSync(join(cwd, 'server.ext'), 'subjectAltName=DNS:localhost,IP:127.0.0.1\n');
  const steps = [
    'req -x509 -newkey rsa:2048 -nodes -days 365 -subj /CN=lab-ca -keyout ca.key -out ca.pem',
    'req -newkey rsa:2048 -nodes -subj /CN=localhost -keyout server.key -out server.csr',
    'x509 -req -in server.csr -days 365 -CA ca.pem -CAkey ca.key -CAcreateserial -extfile server.ext -out server.pem',
    `pkcs12 -export -in server.pem -inkey server.key -passout pass:${KEYSTORE_PASSWORD} -out server.p12`,
  ];
  for (const step of steps) await run(['openssl', ...step.split(' ')], { cwd });
  return files;
}

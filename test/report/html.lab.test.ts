import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { type Browser, chromium, type Page } from 'playwright-core';
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, test } from 'vitest';
import type { Report } from '../../src/model/report.ts';
import { renderReport } from '../../src/report/formats.ts';
import { tempDir } from '../helpers/cli.ts';
import { ensurePackages, run } from '../lab/index.ts';
import { largeReport, MARKUP } from './large-report.ts';
import { finding, report } from './sample.ts';

const OFFLINE = [
  '--disable-gpu',
  '--disable-quic',
  '--no-first-run',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
];

let browser: Browser;
let page: Page;
/** Requests for anything but the page itself, console messages and uncaught errors. */
let trouble: string[];

async function save(content: Report) {
  const file = join(tempDir(), 'report.html');
  writeFileSync(file, await renderReport(content, 'html'));
  return pathToFileURL(file).href;
}

beforeAll(async () => {
  await ensurePackages('chromium');
  const executablePath = (await run(['sh', '-c', 'command -v chromium'])).trim();
  browser = await chromium.launch({ executablePath, args: OFFLINE });
});
afterAll(() => browser?.close());

beforeEach(async () => {
  trouble = [];
  page = await browser.newPage({ permissions: ['clipboard-read', 'clipboard-write'] });
  page.on('request', (request) => request.isNavigationRequest() || trouble.push(request.url()));
  page.on('console', (message) => trouble.push(message.text()));
  page.on('pageerror', (error) => trouble.push(error.message));
});
afterEach(async () => {
  await page.close();
  expect(trouble).toEqual([]);
});

const column = (field: string) => page.locator(`#findings tbody [data-field=${field}]`).allTextContents();
const shown = () => page.textContent('#shown');

/** How many pixels of each chart are painted. */
const paintedPixels = () =>
  page.$$eval('canvas', (canvases) =>
    canvases.map((canvas) => {
      const { data } = canvas.getContext('2d')!.getImageData(0, 0, canvas.width, canvas.height);
      return data.filter((value, index) => index % 4 === 3 && value > 0).length;
    }),
  );

test('with 17,000 tables it builds a page of rows, and sorts and filters them all', async () => {
  await page.goto(await save(await largeReport(17_000)));
  expect(await shown()).toBe('Showing 25 of 33,999');
  expect((await column('severity'))[0]).toBe('critical');

  const byTable = page.getByRole('button', { name: 'Table' });
  await byTable.click();
  expect((await column('table')).slice(1, 4)).toEqual(['sales.t00000', 'sales.t00000', 'sales.t00001']);
  await byTable.click();
  expect((await column('table'))[0]).toBe('sales.t16998');
  await page.click('#more');
  expect(await shown()).toBe('Showing 225 of 33,999');

  await page.fill('#search', 'T1234 team12');
  expect(await column('table')).toEqual(['sales.t12342', 'sales.t12342']);
  await page.selectOption('#rule', 'missing-stats');
  expect(await column('rule')).toEqual(['missing-stats']);
  await page.selectOption('#severity', 'critical');
  expect(await shown()).toBe('No finding matches the filter');
});

describe('a warehouse report', () => {
  let url: string;
  beforeAll(async () => {
    url = await save(await largeReport(150));
  });

  test('draws its four charts', async () => {
    await page.goto(url);
    expect((await paintedPixels()).map((pixels) => pixels > 5000)).toEqual([true, true, true, true]);
  });

  test('shows markup in a name, an owner, a comment and a partition value as text', async () => {
    await page.goto(url);
    await page.locator('summary').first().click();
    const evidence = await page.locator('details[open] dd').allInnerTexts();
    expect(evidence.filter((text) => text.includes(MARKUP))).toEqual([`k=${MARKUP}: 20,000 files`, MARKUP, MARKUP]);
    expect(await page.locator('.scroll td').first().innerText()).toBe(`sales.odd${MARKUP}`);
    expect([await page.locator('img, b').count(), await page.title()]).toEqual([0, 'Warehouse report']);
  });

  test('copies a command', async () => {
    await page.goto(url);
    await page.getByRole('button', { name: 'Copy' }).nth(1).click();
    await page.getByRole('button', { name: 'Copied' }).waitFor();
    expect(await page.evaluate(() => navigator.clipboard.readText())).toBe((await column('command'))[1]);
  });

  test('fits a phone, is dark in dark mode, and prints light', async () => {
    const ink = () => page.evaluate(() => getComputedStyle(document.body).color);
    await page.setViewportSize({ width: 360, height: 740 });
    await page.goto(url);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
    const light = await ink();
    await page.emulateMedia({ colorScheme: 'dark' });
    expect(await ink()).not.toBe(light);
    await page.emulateMedia({ media: 'print' });
    expect([await ink(), await page.isVisible('#search')]).toEqual([light, false]);
    await page.pdf();
    expect(await shown()).toBe('Showing 200 of 299');
  });
});

test('serves reports without charts, tables or findings', async () => {
  await page.goto(await save(report({ findings: [finding({ table: undefined, command: undefined })] })));
  expect([await shown(), await page.isVisible('.command')]).toEqual(['Showing 1 of 1', false]);
  await page.goto(await save(report()));
  expect(await page.innerText('.verdict')).toBe('No findings');
});

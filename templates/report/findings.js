// The list of findings: filter, sort and copy. Only the rows in view are built, and only through textContent.
(() => {
  const PAGE = 25;
  const NEXT_PAGE = 200;
  const COPIED_MS = 1500;
  const FIELDS = ['severity', 'rule', 'table', 'message', 'consequence', 'advice', 'command'];
  const SEVERITY_ORDER = ['critical', 'warning', 'info'];

  const byId = (id) => document.getElementById(id);
  const element = (tag, textContent) => Object.assign(document.createElement(tag), { textContent });
  const { texts, findings } = JSON.parse(byId('finding-data').textContent);
  const field = (finding, name) => texts[finding[FIELDS.indexOf(name)]];
  const headers = [...document.querySelectorAll('th[data-sort]')];
  const body = document.querySelector('#findings tbody');

  let sorted = findings;
  let matching = findings;
  let lowerTexts;

  async function copy(code, button) {
    getSelection().selectAllChildren(code);
    // A page served over plain HTTP has no clipboard API.
    const copied = await (navigator.clipboard?.writeText(code.textContent).then(() => true, () => false) ??
      document.execCommand('copy'));
    button.textContent = copied ? 'Copied' : 'Selected';
    setTimeout(() => (button.textContent = 'Copy'), COPIED_MS);
  }

  function rowOf(finding) {
    const row = byId('finding').content.firstElementChild.cloneNode(true);
    for (const slot of row.querySelectorAll('[data-field]')) slot.textContent = field(finding, slot.dataset.field);
    row.querySelector('.badge').classList.add(field(finding, 'severity'));
    const command = row.querySelector('.command');
    const [code, button] = command.children;
    command.hidden = code.textContent === '';
    button.addEventListener('click', () => copy(code, button));
    for (let place = FIELDS.length; place < finding.length; place += 2) {
      const label = texts[finding[place]].replace(/[A-Z]/g, ' $&').toLowerCase();
      row.querySelector('dl').append(element('dt', label), element('dd', texts[finding[place + 1]]));
    }
    return row;
  }

  function showMore(count) {
    body.append(...matching.slice(body.rows.length, body.rows.length + count).map(rowOf));
    const shown = `Showing ${body.rows.length.toLocaleString('en')} of ${matching.length.toLocaleString('en')}`;
    byId('shown').textContent = matching.length > 0 ? shown : 'No finding matches the filter';
    byId('more').hidden = body.rows.length === matching.length;
  }

  /** A test of whether a finding holds the word. Each distinct text is searched once. */
  function holding(word) {
    lowerTexts ??= texts.map((text) => text.toLowerCase());
    const holds = lowerTexts.map((text) => text.includes(word));
    return (finding) => finding.some((place) => holds[place]);
  }

  function filter() {
    const words = byId('search').value.toLowerCase().match(/\S+/g) ?? [];
    const chosen = ['severity', 'rule'].map((name) => [name, byId(name).value]).filter(([, value]) => value !== '');
    const tests = [...chosen.map(([name, value]) => (finding) => field(finding, name) === value), ...words.map(holding)];
    matching = sorted.filter((finding) => tests.every((test) => test(finding)));
    body.replaceChildren();
    showMore(PAGE);
  }

  function sortBy(header) {
    const name = header.dataset.sort;
    const direction = header.getAttribute('aria-sort') === 'ascending' ? -1 : 1;
    for (const other of headers) other.removeAttribute('aria-sort');
    header.setAttribute('aria-sort', direction > 0 ? 'ascending' : 'descending');
    const keyOf = (finding) => (name === 'severity' ? SEVERITY_ORDER.indexOf(field(finding, name)) : field(finding, name));
    sorted = findings
      .map((finding) => ({ finding, key: keyOf(finding) }))
      .sort((a, b) => direction * ((a.key > b.key) - (a.key < b.key)))
      .map(({ finding }) => finding);
    filter();
  }

  for (const name of ['severity', 'rule']) {
    const counts = new Map();
    for (const finding of findings) counts.set(field(finding, name), (counts.get(field(finding, name)) ?? 0) + 1);
    for (const [value, count] of counts) byId(name).add(new Option(`${value} (${count.toLocaleString('en')})`, value));
  }
  for (const id of ['search', 'severity', 'rule']) byId(id).addEventListener('input', filter);
  for (const header of headers) header.querySelector('button').addEventListener('click', () => sortBy(header));
  byId('more').addEventListener('click', () => showMore(NEXT_PAGE));
  addEventListener('beforeprint', () => showMore(Math.max(0, NEXT_PAGE - body.rows.length)));
  byId('findings').classList.toggle('no-tables', !findings.some((finding) => field(finding, 'table')));
  filter();
})();

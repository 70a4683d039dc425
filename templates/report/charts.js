// Draws the report's charts with Chart.js, in the colours of the style sheet.
(() => {
  const LABEL_GAP = 6;
  const LINE_HEIGHT = 14;
  const CHARACTER_WIDTH = 6.5;
  const DAY = 86_400_000;

  const definitions = JSON.parse(document.getElementById('chart-data').textContent);
  const canvases = document.querySelectorAll('.plot canvas');
  const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
  const compact = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 4 });
  const moment = (time) => new Date(time).toISOString().replace('T', ' ');

  /** Writes each bar's value at its end, and draws the limits. */
  const annotations = ({ kind, points, limits = [] }) => ({
    id: 'annotations',
    afterDatasetsDraw(chart) {
      const { ctx, chartArea, scales } = chart;
      const lying = kind === 'bars';
      ctx.save();
      ctx.font = `600 11px ${Chart.defaults.font.family}`;
      ctx.setLineDash([4, 4]);
      limits.forEach(({ label, value, severity }, index) => {
        const x = scales.x.getPixelForValue(value);
        const top = chartArea.top - (limits.length - 1 - index) * LINE_HEIGHT;
        ctx.strokeStyle = ctx.fillStyle = colour(`${severity}-mark`);
        ctx.beginPath();
        ctx.moveTo(x, top - 2);
        ctx.lineTo(x, chartArea.bottom);
        ctx.stroke();
        ctx.fillStyle = colour(severity);
        ctx.textAlign = 'center';
        ctx.fillText(label, Math.min(x, chart.width - ctx.measureText(label).width / 2), top - LABEL_GAP);
      });
      ctx.setLineDash([]);
      Object.assign(ctx, { fillStyle: colour('text'), strokeStyle: colour('card'), lineWidth: 4, lineJoin: 'round' });
      Object.assign(ctx, { textAlign: lying ? 'left' : 'center', textBaseline: lying ? 'middle' : 'bottom' });
      chart.getDatasetMeta(0).data.forEach(({ x, y, width }, index) => {
        const { text, value } = points[index];
        const fits = lying || ctx.measureText(text).width < width + LABEL_GAP;
        const label = fits ? text : new Intl.NumberFormat('en', { notation: 'compact' }).format(value);
        const place = lying ? [x + LABEL_GAP, y] : [x, y - LABEL_GAP / 2];
        ctx.strokeText(label, ...place);
        ctx.fillText(label, ...place);
      });
      ctx.restore();
    },
  });

  /** Long names lose their start, since the end tells tables apart. */
  function shortName(index) {
    const name = this.getLabelForValue(index);
    const room = Math.floor((this.chart.width * 0.42) / CHARACTER_WIDTH);
    return name.length > room ? `…${name.slice(1 - room)}` : name;
  }

  function barChart(definition) {
    const { kind, points, limits = [] } = definition;
    const lying = kind === 'bars';
    const names = { grid: { display: false }, border: { color: colour('line') }, ticks: { autoSkip: false } };
    const values = { display: false, beginAtZero: true, max: Math.max(1, ...[...points, ...limits].map(({ value }) => value)) };
    if (lying) {
      names.ticks.callback = shortName;
      // Chart.js gives an axis a third of the width at most, and clips what is longer.
      names.afterFit = (axis) => (axis.width = Math.max(...axis.ticks.map(({ label }) => label.length)) * CHARACTER_WIDTH + 2 * LABEL_GAP);
    }
    const backgroundColor = points.map(({ severity }) => colour(severity ? `${severity}-mark` : 'accent'));
    return {
      type: 'bar',
      data: {
        labels: points.map(({ label }) => label),
        datasets: [{ data: points.map(({ value }) => value), backgroundColor, borderRadius: 3, maxBarThickness: lying ? 22 : 64 }],
      },
      options: {
        indexAxis: lying ? 'y' : 'x',
        scales: lying ? { x: values, y: names } : { x: names, y: values },
        layout: { padding: lying ? { right: 64, top: limits.length * LINE_HEIGHT + LABEL_GAP } : { top: 20 } },
      },
      plugins: [annotations(definition)],
    };
  }

  function timeline({ points }) {
    const [min, max] = [points[0].label, points.at(-1).label];
    const tick = (time) => new Date(time).toLocaleString('en-GB', { timeZone: 'UTC', day: 'numeric', month: 'short', ...(max > min && max - min < 3 * DAY && { hour: '2-digit', minute: '2-digit' }) });
    const line = { borderColor: colour('accent'), backgroundColor: `${colour('accent')}22`, fill: true, borderWidth: 2 };
    return {
      type: 'line',
      data: {
        datasets: [{ ...line, data: points.map(({ label, value }) => ({ x: label, y: value })), pointBackgroundColor: colour('accent'), clip: false }],
      },
      options: {
        layout: { padding: { top: 8, right: 8 } },
        scales: {
          x: { type: 'linear', ...(max > min ? { min, max } : { min: min - DAY, max: max + DAY }), grid: { display: false }, ticks: { count: 3, maxRotation: 0, callback: tick } },
          y: { beginAtZero: true, border: { display: false }, grid: { color: colour('line') }, ticks: { maxTicksLimit: 6, precision: 0, callback: (value) => compact.format(value) } },
        },
      },
    };
  }

  function draw() {
    Chart.defaults.color = colour('muted');
    Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
    definitions.forEach((definition, index) => {
      const { kind, measure, points } = definition;
      const config = kind === 'timeline' ? timeline(definition) : barChart(definition);
      const callbacks = {
        title: ([{ dataIndex }]) => (kind === 'timeline' ? `${moment(points[dataIndex].label).slice(0, 16)} UTC` : points[dataIndex].label),
        label: ({ dataIndex }) => `${measure}: ${points[dataIndex].text}`,
      };
      Object.assign(config.options, {
        animation: false,
        maintainAspectRatio: false,
        devicePixelRatio: Math.max(2, devicePixelRatio),
        interaction: { mode: 'nearest', axis: kind === 'bars' ? 'y' : 'x', intersect: false },
        plugins: { legend: { display: false }, tooltip: { displayColors: false, callbacks } },
      });
      Chart.getChart(canvases[index])?.destroy();
      new Chart(canvases[index], config);
    });
  }

  /** A canvas does not follow the print style by itself, so it is drawn again, light and at the paper's width. */
  function setPaper(onPaper) {
    document.documentElement.classList.toggle('paper', onPaper);
    draw();
  }

  matchMedia('(prefers-color-scheme: dark)').addEventListener('change', draw);
  addEventListener('beforeprint', () => setPaper(true));
  addEventListener('afterprint', () => setPaper(false));
  draw();
})();

// The list, the tables and the controls. Names reach the page only as text nodes.

const summary = JSON.parse($('script.summary').textContent);
const rows = [...document.querySelectorAll('script.row')].map(block => ({
  ...JSON.parse(block.textContent),
  pictures: block.nextElementSibling.matches('.pictures') ? block.nextElementSibling : null,
}));
const viewer = new Viewer(showPixel);
let current = null;

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), {className});
  made.append(...children);
  return made;
}

function fillTable(table, head, body) {
  const line = (tag, cells) =>
    element('tr', '', ...cells.map(cell => cell instanceof Node ? cell : element(tag, '', cell)));
  table.replaceChildren(...(body.length ? [line('th', head), ...body.map(cells => line('td', cells))] : []));
}

const rowsOf = image => image.height * image.depth;
const shapeOf = image => `${image.width}×${image.height}${image.depth > 1 ? `×${image.depth}` : ''}`;

function stateOf(row) {
  if (row.error) return ['error', 'not compared'];
  if (row.missing) return ['missing', `only in ${row.missing === 'a' ? 'B' : 'A'}`];
  for (const unit of ['images', 'frames']) {
    const [a, b] = [row.sequence?.[`a_${unit}`], row.sequence?.[`b_${unit}`]];
    if (a !== b) return ['size', `${a} and ${b} ${unit}`];
  }
  if (!row.a) return ['match', 'passed'];
  if (!row.same_size) return ['size', `${shapeOf(row.a)} and ${shapeOf(row.b)}`];
  if (!row.worst) return ['match', 'identical'];
  return [row.match ? 'match' : 'differs',
          `${row.different_pixels.toLocaleString('en')} off, RMSE ${figure(row.rmse)}`];
}

function showList() {
  for (const row of rows) {
    const [state, brief] = stateOf(row);
    row.button = element('button', '', element('span', '', row.name), element('b', state, state), ' ',
                         element('small', '', brief));
    row.button.title = row.name;
    row.button.onclick = () => select(row);
    $('#list').append(element('li', '', row.button));
  }
  const matching = summary.files - summary.different - summary.failed;
  $('#summary').textContent = `${summary.different} different, ${matching} matching` +
    (summary.failed ? `, ${summary.failed} failed` : '');
  $('#options').textContent = [summary.tolerance && `Tolerance ${summary.tolerance}`,
                               summary.ignore_alpha && 'Alpha ignored',
                               ...summary.warnings].filter(Boolean).join('. ');
  if (rows.length < summary.files)
    $('#unlisted').textContent = `These are the worst ${rows.length} of ${summary.files}.`;
}

function showChannels(row) {
  const cells = e => [e.name, e.different_pixels.toLocaleString('en'), figure(e.max_error), figure(e.rmse),
                      e.rmse === null ? '–' : e.psnr?.toFixed(2) ?? '∞', e.ssim?.toFixed(5) ?? '–'];
  fillTable($('#channels'), ['Channel', 'Pixels off', 'Max error', 'RMSE', 'PSNR (dB)', 'SSIM'],
            (row.channels ?? []).map(cells));
}

function showPixel(x, y) {
  const {pair} = viewer, names = [pair.channels.includes(1) ? 'red' : 'grey', 'green', 'blue', 'alpha'];
  const errorCell = c => {
    if (!pair.a.covers(x, y) || !pair.b.covers(x, y)) return '–';
    const error = pair.error(x, y, c), isOff = pair.isOff(error) && pair.counted.includes(c);
    return element('td', isOff ? 'off' : '', figure(error));
  };
  fillTable($('#pixel'), [`Pixel ${pair.x + x},${pair.y + y}`, 'A', 'B', 'Error (0..255)'],
            pair.channels.map(c => [names[c], pair.a.spell(x, y, c), pair.b.spell(x, y, c), errorCell(c)]));
}

function showPair(row, pair) {
  const [a, b] = [['A', row.name_a, row.a], ['B', row.name_b, row.b]].map(
    ([letter, name, image]) => `${letter}: ${name} (${shapeOf(image)} ${image.format})`);
  $('#pane-a figcaption').textContent = a;
  $('#pane-b figcaption').textContent = b;
  $('#pane-both figcaption').textContent = `Left, ${a}    Right, ${b}`;
  if ([row.a, row.b].some(image => image.width > pair.width || rowsOf(image) > pair.height))
    $('#note').textContent =
      `The page has room for only the ${pair.width}×${pair.height} pixels at ${pair.x},${pair.y}.`;
  $('#worst').disabled = !row.worst;
  $('#viewer').hidden = false;
  viewer.setPair(pair);
  viewer.pointAt(...worstOf(row));
}

function worstOf(row) {
  return row.worst ? [row.worst.x - viewer.pair.x, row.worst.y - viewer.pair.y] : [0, 0];
}

async function select(row) {
  current?.button.removeAttribute('aria-current');
  current = row;
  row.button.setAttribute('aria-current', true);
  row.button.scrollIntoView({block: 'nearest'});
  $('#name').textContent = row.name;
  $('#words').textContent = row.error ?? row.words.trimEnd();
  const isLeftOut = !row.pictures && row.a && !row.error && !row.missing && (row.worst || !row.same_size);
  $('#note').textContent = isLeftOut ?
    'The page has no room for these pictures. Compare the two files alone to see them.' : row.remedy ?? '';
  $('#viewer').hidden = true;
  $('#pixel').replaceChildren();
  viewer.setPair(null);
  showChannels(row);
  document.body.ariaBusy = true;
  try {
    const pair = row.pictures && await Pair.unpack(JSON.parse(row.pictures.textContent),
                                                   'tolerance' in row ? row : summary);
    if (pair && current === row) showPair(row, pair);
  } catch (problem) {
    $('#note').textContent = `This browser cannot show the pictures: ${problem}`;
  }
  if (current === row) document.body.ariaBusy = false;
}

function step(by) {
  const shown = rows.filter(row => !row.button.parentNode.hidden);
  const next = shown[shown.indexOf(current) + by];
  if (next) select(next);
}

for (const button of $('#modes').children) button.onclick = () => viewer.setMode(button.value);
$('#in').onclick = () => viewer.zoom(2);
$('#out').onclick = () => viewer.zoom(0.5);
$('#fit').onclick = () => viewer.fit();
$('#worst').onclick = () => viewer.pair && viewer.closeUp(...worstOf(current));
$('#show').onchange = $('#split').oninput = () => viewer.draw();
$('#filter').oninput = ({target}) => {
  for (const row of rows)
    row.button.parentNode.hidden = !row.name.toLowerCase().includes(target.value.toLowerCase());
};
document.onkeydown = event => {
  if (event.target.matches('#filter, select') || event.ctrlKey || event.metaKey || event.altKey) return;
  const button = {1: '[value=side]', 2: '[value=slider]', 3: '[value=map]', 0: '#fit', '+': '#in',
                  '=': '#in', '-': '#out', w: '#worst'}[event.key.toLowerCase()];
  const by = {j: 1, k: -1}[event.key];
  if (button) $(button).click();
  if (by) step(by);
};

showList();
if (rows.length) select(rows.find(row => row.pictures) ?? rows[0]);
else document.body.ariaBusy = false;

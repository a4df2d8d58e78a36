import { isAppError } from '@quarterdeck/base';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { fill, hasStrayReference, parseTemplate, referencesIn } from './template.js';

const ENV = { STAGE: 'prod', EMPTY: '', ITEM: 'op://v/i', REF: 'op://v/i/f', ODD: '$STAGE {{ op://v/i/f }}' };

/** Each name's value, with `<reference>` in the place of each secret. */
function expanded(text, env = ENV, only?) {
  const values = [...parseTemplate(text, '.env.tpl', { env, only })];
  const secretsOf = (value) => new Map(referencesIn(value).map((reference) => [reference, `<${reference}>`]));
  return Object.fromEntries(values.map(([name, value]) => [name, fill(value, secretsOf(value))]));
}

test.each([
  ['A=op://v/app_${STAGE}/user', '<op://v/app_prod/user>'],
  ['A = "op://$STAGE/i/f"', '<op://prod/i/f>'],
  ['A=op://${ STAGE }/$stage-x/${sTaGe}', '<op://prod/prod-x/prod>'],
  ['A=op://${VAULT:-my dev}/${STAGE:-$UNSET}/f', '<op://my dev/prod/f>'],
  ['A=op://${X:-${Y:-$STAGE}}/i${Z:-}${EMPTY:-x}/f', '<op://prod/i/f>'],
  ['A=${X:-op://v/i/f}', '<op://v/i/f>'],
  ['A=u:{{ op://$STAGE/i/${F:-f} }}@$STAGE', 'u:<op://prod/i/f>@prod'],
  ['A={{op://v/i/${STAGE}}}', '<op://v/i/prod>'],
  ["A='$STAGE {{ op://$STAGE/i/f }}'", '$STAGE <op://prod/i/f>'],
  ["A='op://$STAGE/i/f'", '<op://$STAGE/i/f>'],
  ['A=`\\$STAGE ${X}`', '\\$STAGE ${X}'],
  ['A=\\$STAGE \\${X} a\\b', '$STAGE ${X} a\\b'],
  ['A="$STAGE \\$STAGE \\\\$STAGE \\\\\\$STAGE"', 'prod $STAGE \\prod \\$STAGE'],
  ['A=5$ $2nd $-x pa$word', '5$ $2nd $-x pa$word'],
  ['A={{ "{{ op://v/i/f }} \\"$STAGE\\"" }}', '{{ op://v/i/f }} "$STAGE"'],
  ['A={{ "op://v/i/f" }}', 'op://v/i/f'],
  ['A={"a":{"b":"$STAGE"}} {{ $STAGE }}', '{"a":{"b":"prod"}} {{ prod }}'],
  ['A=$REF', '<op://v/i/f>'],
  ['A=${ITEM}/user', '<op://v/i/user>'],
  ['A=x:{{ $REF }}', 'x:<op://v/i/f>'],
  ['A=x$ODD', 'x$STAGE {{ op://v/i/f }}'],
  ['STAGE=dev\nA=op://$STAGE/i/f\nSTAGE=later', '<op://dev/i/f>'],
  ['STAGE=${STAGE:-dev}\nA=$STAGE', 'prod'],
  ['stage=dev\nA=$STAGE $stage', 'prod dev'],
  ['P=op://v/i/p\nA=$P/x:{{ $P }}', '<op://v/i/p>/x:<op://v/i/p>'],
  ['N=A\nexport ${N}=1', '1'],
  ['A=${UNSET}\nA=1', '1'],
])('%j gives %j', (text, value) => {
  expect(expanded(text).A).toBe(value);
});

test.each([
  ['A=op://$X/i/f\n\nB=op://v/${Y}/f', 'line 1: X is not set; line 3: Y is not set.'],
  ['A=$X:{{ op://v/i/f }}', 'X is not set'],
  ['A={{ op://v/$X/f }}', 'X is not set'],
  ['A=${X}', 'X is not set'],
  ['V=$X\nA=op://$V/i/f', 'line 2: X is not set'],
  ['A=op://$V/i/f\nV=later', 'V is not set'],
  ['A=op://$constructor/i/f', 'constructor is not set'],
  ['$X=1', 'X is not set'],
  ['$REF=1', '$REF does not give a name'],
  ['A=op://${STAGE/i/f', 'neither ${NAME} nor'],
  ['A=${STAGE:-x', 'neither ${NAME} nor'],
  ['A=${2nd}', 'neither ${NAME} nor'],
  ['P=op://v/i/p\nA=op://v/$P/f', 'a secret cannot be a part of a reference'],
])('refuses %j', (text, words) => {
  expect(() => expanded(text)).toThrow(words);
});

test("one app's variables may use other lines, and need no other app's variables", () => {
  expect(expanded('V=dev\nA=op://$V/i/f\nB=op://$UNSET/i/f', ENV, ['A'])).toEqual({ A: '<op://dev/i/f>' });
});

test('a reference that a variable brings into other text is pointed out, and an escaped one is not', () => {
  const values = parseTemplate('A=Bearer $REF\nB=x {{ "op://v/i/f" }}', '.env.tpl', { env: ENV });
  expect([...values.values()].map(hasStrayReference)).toEqual([true, false]);
});

const awkward = (...units) => fc.string({ unit: fc.constantFrom(...units), maxLength: 25 });

test('every spelling of a variable gives its value, which is never expanded again', () => {
  const value = awkward('$V', '${V}', '$&', '\\', '{{', '}}', '"', "'", '#', 'é', 'a');
  const spelling = fc.constantFrom(
    '$V',
    '$v',
    '${V}',
    '${ v }',
    '${V:-x}',
    '${U:-$V}',
    '${U:-${V}}',
    '$LINE',
  );
  const quote = fc.constantFrom('', '"');
  const property = fc.property(value, fc.array(spelling, { minLength: 1 }), quote, (V, spellings, mark) => {
    const written = `-${spellings.join('-')}-\\$V`;
    const wanted = `-${spellings.map(() => V).join('-')}-$V`;
    const lines = [
      `A=${mark}${written}${mark}`,
      `B=${mark}op://${written}${mark}`,
      `C=a{{ op://${written} }}`,
    ];
    expect(expanded(['LINE=$V', ...lines, `D='${written}'`].join('\n'), { V })).toMatchObject({
      A: wanted,
      B: `<op://${wanted}>`,
      C: `a<op://${wanted}>`,
      D: written,
    });
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test('any text is read or clearly refused, and no unfilled variable gets into a reference', () => {
  const text = awkward('$', '${', '}', '{{', '}}', ':-', 'STAGE', 'U', 'op://', '/', ' ', '\nB=', '$B');
  const property = fc.property(text, (value) => {
    let values;
    try {
      values = parseTemplate(`A=${value}`, '.env.tpl', { env: { STAGE: '-' } });
    } catch (error) {
      return void expect(isAppError(error, 'not_configured')).toBe(true);
    }
    for (const reference of [...values.values()].flatMap(referencesIn))
      expect(reference).not.toMatch(/\$(\{|U\b|STAGE\b)/);
  });
  fc.assert(property, { seed: 1, numRuns: 2000 });
});

import { FURTHER_SETTINGS, TRACING_SETTINGS } from './src/settings.js';

const rows = [...Object.values(TRACING_SETTINGS), ...FURTHER_SETTINGS].map((spec) => [
  `\`${spec.name}\``,
  spec.default ?? '',
  spec.description,
]);

export default [
  {
    file: 'tracing.md',
    title: 'Tracing',
    sections: [{ heading: 'Variables', table: { headings: ['Variable', 'Default', 'Meaning'], rows } }],
  },
];

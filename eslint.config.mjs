import js from '@eslint/js';
import nx from '@nx/eslint-plugin';
import { defineConfig } from 'eslint/config';
import tseslint from 'typescript-eslint';

const tests = ['**/*.test.{ts,tsx,mjs}', '**/test/**'];

/**
 * @param {string[]} extraTags what these files may import beyond the product's own libraries
 * @returns {import('eslint').Linter.RuleEntry}
 */
const boundaries = (extraTags) => [
  'error',
  {
    checkDynamicDependenciesExceptions: ['@quarterdeck/**'],
    // The test helpers are built on mcp-core, and mcp-core's tests use them.
    ignoredCircularDependencies: [['testing', '*']],
    depConstraints: [
      { sourceTag: 'type:core', onlyDependOnLibsWithTags: extraTags },
      { sourceTag: 'type:lib', onlyDependOnLibsWithTags: ['type:core', 'type:lib', ...extraTags] },
      { sourceTag: 'type:app', onlyDependOnLibsWithTags: ['type:core', 'type:lib', ...extraTags] },
      { sourceTag: 'type:tooling', onlyDependOnLibsWithTags: ['type:core', 'type:lib', 'type:testing'] },
      { sourceTag: 'type:testing', onlyDependOnLibsWithTags: ['type:core', 'type:lib', 'type:testing'] },
    ],
  },
];

export default defineConfig(
  { ignores: ['dist', 'reports', '.nx', '.tools', '**/coverage'] },
  js.configs.recommended,
  tseslint.configs.recommended,
  {
    plugins: { '@nx': /** @type {import('eslint').ESLint.Plugin} */ (/** @type {unknown} */ (nx)) },
    rules: {
      '@nx/enforce-module-boundaries': boundaries([]),
      '@typescript-eslint/no-unused-vars': ['error', { argsIgnorePattern: '^_', ignoreRestSiblings: true }],
      '@typescript-eslint/no-restricted-imports': [
        'error',
        {
          name: 'better-sqlite3',
          allowTypeImports: true,
          message: 'Use loadSqlite from @quarterdeck/database, which picks the version for this Node.',
        },
      ],
      eqeqeq: ['error', 'smart'],
      'no-undef': 'off', // tsc's job
    },
  },
  {
    files: ['**/src/**/*.{ts,tsx}'],
    ignores: tests,
    extends: [tseslint.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: import.meta.dirname } },
    rules: {
      'no-console': 'error', // stdout carries the protocol
      '@typescript-eslint/explicit-module-boundary-types': 'error',
      '@typescript-eslint/no-unused-vars': ['error', { argsIgnorePattern: '^_', ignoreRestSiblings: true }],
    },
  },
  {
    // The root's configs are part of the tooling, whose scripts Node runs without path aliases.
    files: ['*.mjs'],
    rules: { '@nx/enforce-module-boundaries': 'off' },
  },
  {
    files: tests,
    rules: {
      '@nx/enforce-module-boundaries': boundaries(['type:testing']),
      '@typescript-eslint/no-explicit-any': 'off',
    },
  },
);

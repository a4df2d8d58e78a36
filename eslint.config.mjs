import js from '@eslint/js';
import { createProjectGraphAsync } from '@nx/devkit';
import nx from '@nx/eslint-plugin';
import { defineConfig } from 'eslint/config';
import tseslint from 'typescript-eslint';

// The boundary rule reads Nx's stored project graph, and silently passes where there is none.
await createProjectGraphAsync();

const tests = ['**/*.test.{ts,tsx,mjs}', '**/test/**'];

const FOUNDATION = ['base', 'http', 'auth', 'tracing'];

/** What each library's source may import. A library that has no row here may import nothing. */
const LIBRARY_IMPORTS = {
  base: [],
  http: ['base'],
  auth: ['base', 'http', 'database'],
  tracing: ['base'],
  terminal: ['base'],
  'mcp-core': [...FOUNDATION, 'terminal'],
  database: ['base'],
  secrets: ['base', 'terminal'],
  'assistant-wire': [],
  boards: [],
  'coder-client': ['base', 'http'],
  'supervisord-client': ['base', 'http'],
  'coordinator-protocol': ['base'],
  'coordinator-client': [...FOUNDATION, 'coordinator-protocol'],
  coordinator: [...FOUNDATION, 'database', 'coordinator-protocol'],
  'agent-runner': [...FOUNDATION, 'database', 'coordinator-protocol', 'coordinator-client'],
};

/** @param {string[]} names */
const tagsOf = (names) => names.map((name) => `lib:${name}`);
const LIBRARIES = tagsOf(Object.keys(LIBRARY_IMPORTS));
const TEST_HELPERS = ['test:*'];

/**
 * @param {boolean} isTest a test may also use the test helpers, and any library as a real counterpart
 * @returns {import('eslint').Linter.RuleEntry}
 */
const boundaries = (isTest) => [
  'error',
  {
    checkDynamicDependenciesExceptions: ['@quarterdeck/**'],
    // The contract suite is built on mcp-core, and mcp-core's tests use it.
    ignoredCircularDependencies: [['contract-suite', 'mcp-core']],
    depConstraints: [
      ...Object.entries(LIBRARY_IMPORTS).map(([name, allowed]) => ({
        sourceTag: `lib:${name}`,
        onlyDependOnLibsWithTags: isTest ? [...LIBRARIES, ...TEST_HELPERS] : tagsOf(allowed),
      })),
      { sourceTag: 'type:app', onlyDependOnLibsWithTags: [...LIBRARIES, ...(isTest ? TEST_HELPERS : [])] },
      { sourceTag: 'test:testing', onlyDependOnLibsWithTags: ['lib:base'] },
      ...['test:contract-suite', 'test:coder-simulator', 'type:tooling'].map((sourceTag) => ({
        sourceTag,
        onlyDependOnLibsWithTags: [...LIBRARIES, ...TEST_HELPERS],
      })),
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
      '@nx/enforce-module-boundaries': boundaries(false),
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
    languageOptions: {
      parserOptions: {
        // Two programs, where each project's own tsconfig would check the libraries again.
        project: ['tsconfig.json', 'tsconfig.browser.json'],
        tsconfigRootDir: import.meta.dirname,
      },
    },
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
      '@nx/enforce-module-boundaries': boundaries(true),
      '@typescript-eslint/no-explicit-any': 'off',
    },
  },
);

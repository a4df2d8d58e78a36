#!/usr/bin/env node
// Parameters arrive as `--key value`, and JSON on stdout becomes the result's data.
import { spawnSync } from 'node:child_process';
import process from 'node:process';

const text = process.argv[process.argv.indexOf('--text') + 1];
const search = spawnSync('git', ['grep', '-I', '-n', '-F', '-e', text], {
  encoding: 'utf8',
  maxBuffer: 64 * 1024 * 1024,
});

// Status 1 means that nothing matched.
if (search.status === 0 || search.status === 1) {
  const lines = search.stdout.split('\n').filter(Boolean);
  process.stdout.write(JSON.stringify({ matches: lines.slice(0, 100), total_count: lines.length }));
} else {
  process.stderr.write(search.error?.message ?? search.stderr);
  process.exitCode = 1;
}

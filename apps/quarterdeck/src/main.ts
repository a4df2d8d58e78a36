#!/usr/bin/env node
import { packageInfo, runProcess } from '@quarterdeck/mcp-core';
import { runQuarterdeck } from './cli.js';

await runProcess((args, terminal, signal) =>
  runQuarterdeck(args, { terminal, signal, root: packageInfo().root }),
);

#!/usr/bin/env node
import { runProcess } from '@quarterdeck/mcp-core';
import { runAssistant } from './cli.js';

await runProcess(runAssistant);

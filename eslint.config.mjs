import js from '@eslint/js';
import globals from 'globals';

export default [
  { ignores: ['build*/'] },
  js.configs.recommended,
  { files: ['**/*.js'], languageOptions: { sourceType: 'commonjs' } },
  { files: ['src/**/*.js'], languageOptions: { sourceType: 'script', globals: globals.browser } },
  {
    files: ['viewer/**/*.js'],
    languageOptions: { sourceType: 'module', globals: globals.browser },
  },
  // Every Node below a recorded command must be able to parse it.
  {
    files: ['agents/node/preload.cjs'],
    languageOptions: { ecmaVersion: 2015 },
    rules: { 'no-unused-vars': ['error', { caughtErrors: 'none' }] },
  },
  { ignores: ['src/**', 'viewer/**'], languageOptions: { globals: globals.node } },
  {
    rules: {
      eqeqeq: 'error',
      'no-shadow': 'error',
      'no-var': 'error',
      'prefer-const': 'error',
      'max-len': ['error', { code: 100, ignoreRegExpLiterals: true }],
    },
  },
];

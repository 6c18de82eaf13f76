/*
 * Turns a script into instructions, in one pass. A function must be defined before it is used.
 *
 *   function    ["interpreted"] "fn" NAME "(" NAME, ... ")" block
 *   block       "{" statement... "}"
 *   statement   "let" NAME "=" expression ";"   |   NAME "=" expression ";"   |   expression ";"
 *               "if" expression block ["else" block]   |   "while" expression block
 *               "return" expression ";"
 *   expression  numbers, names and calls, joined by < + - * and parentheses
 */
#include "pebble.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_NESTING = 100
};

struct reader {
    struct vm *vm;
    FILE *file;
    char token[NAME_SIZE]; /* the next one; empty at the end of the file */
    uint32_t token_line;
    uint32_t line; /* of the token that was taken last */
    int nesting;
    struct function *function;
    char variables[MOST_SLOTS][NAME_SIZE]; /* by slot */
    int variable_count;
};

static void require(const struct reader *in, bool condition, const char *complaint)
{
    if (!condition)
        vm_fail("%s:%u: %s, before '%s'", in->vm->path, in->line, complaint, in->token);
}

/* Tokens */

static bool is_in_word(int character)
{
    return isalnum(character) || character == '_';
}

static void advance(struct reader *in)
{
    in->line = in->token_line;
    int character = getc(in->file);
    for (bool in_comment = false; character != EOF; character = getc(in->file)) {
        in_comment = character == '#' || (in_comment && character != '\n');
        if (!in_comment && !isspace(character))
            break;
        in->token_line += character == '\n';
    }
    memset(in->token, 0, sizeof in->token);
    if (!is_in_word(character)) {
        in->token[0] = character == EOF ? 0 : (char)character;
        return;
    }
    for (int length = 0; is_in_word(character); character = getc(in->file)) {
        require(in, length < NAME_SIZE - 1, "a word is too long");
        in->token[length++] = (char)character;
    }
    ungetc(character, in->file);
}

static bool take(struct reader *in, const char *token)
{
    if (strcmp(in->token, token) != 0)
        return false;
    advance(in);
    return true;
}

static void expect(struct reader *in, const char *token)
{
    if (!take(in, token))
        vm_fail("%s:%u: expected '%s', before '%s'", in->vm->path, in->line, token, in->token);
}

static void take_name(struct reader *in, char name[NAME_SIZE])
{
    require(in, is_in_word((unsigned char)in->token[0]), "expected a name");
    memcpy(name, in->token, NAME_SIZE);
    advance(in);
}

/* Instructions and variables */

static struct instruction *emit(struct reader *in, enum operation operation, int slot,
                                int64_t operand)
{
    struct function *function = in->function;
    require(in, function->instruction_count < MOST_INSTRUCTIONS, "the function is too long");
    require(in, slot < MOST_SLOTS, "too many values at once");
    struct instruction *instruction = &function->instructions[function->instruction_count++];
    *instruction = (struct instruction){operation, slot, operand, in->line, false};
    return instruction;
}

static int find_variable(const struct reader *in, const char *name)
{
    int slot = in->variable_count - 1;
    while (slot >= 0 && strcmp(in->variables[slot], name) != 0)
        slot--;
    return slot;
}

static void add_variable(struct reader *in, const char name[NAME_SIZE])
{
    require(in, in->variable_count < MOST_SLOTS, "too many variables");
    memcpy(in->variables[in->variable_count++], name, NAME_SIZE);
}

/* Expressions. Each leaves its value in `slot`, and may use those above. */

static void read_expression(struct reader *in, int slot);

static void read_call(struct reader *in, const struct function *callee, int slot)
{
    for (int at = 0; at < callee->parameter_count; at++) {
        if (at > 0)
            expect(in, ",");
        read_expression(in, slot + at);
    }
    expect(in, ")");
    emit(in, OP_CALL, slot, callee - in->vm->functions);
}

static void read_named(struct reader *in, int slot)
{
    char name[NAME_SIZE];
    take_name(in, name);
    int variable = find_variable(in, name);
    const struct function *function = vm_find(in->vm, name);
    if (variable >= 0 && take(in, "=")) {
        read_expression(in, slot);
        emit(in, OP_COPY, variable, slot);
    } else if (variable >= 0) {
        emit(in, OP_COPY, slot, variable);
    } else if (!function) {
        vm_fail("%s:%u: '%s' is not defined", in->vm->path, in->line, name);
    } else if (take(in, "(")) {
        read_call(in, function, slot);
    } else {
        emit(in, OP_CONSTANT, slot, function - in->vm->functions);
    }
}

static void read_factor(struct reader *in, int slot)
{
    if (isdigit((unsigned char)in->token[0])) {
        char *end;
        errno = 0;
        int64_t number = strtoll(in->token, &end, 10);
        require(in, !errno && !*end, "expected a number of 64 bits");
        advance(in);
        emit(in, OP_CONSTANT, slot, number);
    } else if (take(in, "(")) {
        read_expression(in, slot);
        expect(in, ")");
    } else {
        read_named(in, slot);
    }
}

static void read_product(struct reader *in, int slot)
{
    read_factor(in, slot);
    while (take(in, "*")) {
        read_factor(in, slot + 1);
        emit(in, OP_MULTIPLY, slot, 0);
    }
}

static void read_sum(struct reader *in, int slot)
{
    read_product(in, slot);
    for (bool adds; (adds = take(in, "+")) || take(in, "-");) {
        read_product(in, slot + 1);
        emit(in, adds ? OP_ADD : OP_SUBTRACT, slot, 0);
    }
}

static void read_expression(struct reader *in, int slot)
{
    require(in, ++in->nesting < MOST_NESTING, "too many parentheses");
    read_sum(in, slot);
    if (take(in, "<")) {
        read_sum(in, slot + 1);
        emit(in, OP_LESS, slot, 0);
    }
    in->nesting--;
}

/* Statements */

static void read_block(struct reader *in);

static void read_if(struct reader *in, int slot)
{
    read_expression(in, slot);
    struct instruction *skip = emit(in, OP_JUMP_UNLESS, slot, 0);
    read_block(in);
    if (take(in, "else")) {
        struct instruction *skip_else = emit(in, OP_JUMP, 0, 0);
        skip->operand = in->function->instruction_count;
        skip = skip_else;
        read_block(in);
    }
    skip->operand = in->function->instruction_count;
}

static void read_while(struct reader *in, int slot)
{
    int start = in->function->instruction_count;
    read_expression(in, slot);
    struct instruction *leave = emit(in, OP_JUMP_UNLESS, slot, 0);
    read_block(in);
    emit(in, OP_JUMP, 0, start)->line = leave->line;
    leave->operand = in->function->instruction_count;
}

static void read_statement(struct reader *in)
{
    int slot = in->variable_count;
    if (take(in, "if")) {
        read_if(in, slot);
    } else if (take(in, "while")) {
        read_while(in, slot);
    } else if (take(in, "let")) {
        char name[NAME_SIZE];
        take_name(in, name);
        expect(in, "=");
        read_expression(in, slot);
        add_variable(in, name);
        expect(in, ";");
    } else {
        bool returns = take(in, "return");
        read_expression(in, slot);
        if (returns)
            emit(in, OP_RETURN, slot, 0);
        expect(in, ";");
    }
}

static void read_block(struct reader *in)
{
    int outer_variables = in->variable_count;
    expect(in, "{");
    while (!take(in, "}"))
        read_statement(in);
    in->variable_count = outer_variables;
}

static void read_function(struct reader *in)
{
    char name[NAME_SIZE];
    bool stays_interpreted = take(in, "interpreted");
    expect(in, "fn");
    take_name(in, name);
    require(in, !vm_find(in->vm, name), "the name is taken");
    in->function = vm_add(in->vm, name, NULL);
    in->function->stays_interpreted = stays_interpreted;
    interpreter_adopt(in->function, in->line);

    expect(in, "(");
    for (in->variable_count = 0; !take(in, ")"); add_variable(in, name)) {
        if (in->variable_count > 0)
            expect(in, ",");
        take_name(in, name);
    }
    in->function->parameter_count = in->variable_count;
    read_block(in);
    emit(in, OP_CONSTANT, 0, 0);
    emit(in, OP_RETURN, 0, 0);
}

void reader_load(struct vm *vm)
{
    JITSIGHT_SCOPE("read script", JITSIGHT_TIER_RUNTIME);
    struct reader in = {.vm = vm, .file = fopen(vm->path, "r"), .token_line = 1};
    if (!in.file)
        vm_fail("%s: %s", vm->path, strerror(errno));
    for (advance(&in); in.token[0];)
        read_function(&in);
    fclose(in.file);
}

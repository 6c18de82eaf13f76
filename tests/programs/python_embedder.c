/* python_embedder ARGUMENT...: CPython as a shared library, in a program of another name. */
int Py_BytesMain(int argc, char **argv);

int main(int argc, char **argv)
{
    return Py_BytesMain(argc, argv);
}

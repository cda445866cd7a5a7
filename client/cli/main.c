#include <stdio.h>

int main(void)
{
    return puts("lightswarm " LSW_VERSION) < 0;
}
